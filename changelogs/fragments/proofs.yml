---
minor_changes:
  - fabric role - the warning ``index0-differs`` names the partners of a ``connect`` rule that cannot talk on index 0, and
    what NCCL, UCX and IPoIB must then be told.
  - fabric role - ``apply`` has OpenSM sweep where a switch port has stopped enforcing partitions.
  - fabric role - the warning ``virtual-port-not-quarantined`` names the virtual ports that keep their keys. Those that the
    master knows can be quarantined by GUID.
bugfixes:
  - fabric role - ``too-many-keys-for-switch`` is found when a switch port's table is exactly full, which is when OpenSM turns
    enforcement off, and assumes 32 slots where the topology gives no size. With ``isolate`` rules it is an error, and a switch
    port that does not enforce fails ``apply``.
  - fabric role - ``isolate`` rules count virtual ports, which could join tenants through ``ALL_VCAS`` or their GUIDs. A rule
    that names ``ALL_VCAS`` always held, and is refused.
  - ufm role, ufm_partition - switches, routers and managers are predicted and kept as full members of a limited default
    partition, as UFM has them.
