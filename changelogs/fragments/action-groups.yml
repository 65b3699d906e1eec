---
minor_changes:
  - In ``module_defaults``, ``group/ibfabric.core.opensm`` sets ``config_file`` and ``executable`` for the modules that
    take both, and ``group/ibfabric.core.switch`` sets ``save`` for the modules that change a switch.
