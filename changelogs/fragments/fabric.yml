---
release_summary: Switches, UFM, QoS, routing around faults and a view of the live fabric, and faster plans and applies.
major_changes:
  - >-
    fabric playbooks - they also run on the groups ``ib_switches``, ``ib_ufm`` and ``ib_observers``. If your inventory uses
    one of those names for something else, point ``fabric_switches_group``, ``fabric_ufm_group`` or
    ``fabric_observers_group`` at a name that is not in use.
minor_changes:
  - fabric role - the new variables ``fabric_qos`` and ``fabric_route_around`` are planned, applied and verified.
  - fabric role - ``verify`` reports a fall back from the requested routing engine.
  - fabric role - ``apply`` only reads a manager that has nothing to change, unless it manages its service or routing files.
  - fabric role - the finding ``open-standby`` names a manager that would open the default partition if it took over.
  - ib_partition, opensm role - editing the ``partitions.conf`` that UFM generates is refused.
bugfixes:
  - fabric role - a ``fabric_discover_hosts`` that names no group, and an empty value for a variable that needs one, are errors.
  - lab role - links have the speeds of the topology, where all ran at SDR.
