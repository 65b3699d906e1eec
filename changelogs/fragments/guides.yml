---
minor_changes:
  - >-
    The guides now lead from a first try to automation, and show the output to expect. The folder ``examples/practice``
    starts the simulated fabric that they use.
bugfixes:
  - fabric - the first line of a plan no longer says "No restart" when a standby must stop and start for new keys.
