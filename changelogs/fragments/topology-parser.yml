---
minor_changes:
  - Every topology file is read by PyYAML's parser. A key that is repeated within an entry, and a YAML alias of nested
    data, are refused.
breaking_changes:
  - A managed host that reads a topology file itself, for ``lab_topology`` or the ``topology`` of ``ib_fabric_info``,
    needs PyYAML. Until now it did only for a file that was not laid out as ``discover`` writes it.
