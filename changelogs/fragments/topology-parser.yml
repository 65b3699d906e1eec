---
minor_changes:
  - Every topology file is read by PyYAML's parser. A key that is repeated within an entry, and a YAML alias of nested
    data, are refused.
