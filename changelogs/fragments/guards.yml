---
security_fixes:
  - fabric role - accepting a host in ``fabric_discover_accept`` no longer gives it a port, or another port of an
    adapter, that is known as another host's. Such a move, and so the renaming of a host, needs the port's GUID or both
    hosts' names.
bugfixes:
  - fabric role - a name or GUID in ``fabric_discover_accept`` that matches no port is an error, and nothing is written.
  - fabric role - a playbook refuses to write an output over ``fabric_baseline``, the topology, a dump, the node name
    map, a file of the inventory, or a manager's options or partitions file, under any name or link.
  - lab role - a ``lab_topology`` among the lab's own files is refused. Until now, rebuilding the lab deleted it.
