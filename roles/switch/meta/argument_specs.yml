---
argument_specs:
  main:
    short_description: Apply an MLNX-OS switch's port splits, subnet manager settings and partitions
    version_added: 0.2.0
    description:
      - One task reads the switch, checks for consent, sends what differs and reads it back.
      - Switches change in parallel, but are reset one at a time. After a reset that fails, no other begins.
      - Needs the connection P(ibfabric.core.mlnx_os#connection). The outcome is registered as C(switch_result).
    options:
      switch_split_ports:
        description: Ports and ranges to split, as M(ibfabric.core.ib_port_split) takes them.
        type: list
        elements: str
        default: []
      switch_unsplit_ports:
        description: Ports and ranges to unsplit. A port in neither list stays as it is.
        type: list
        elements: str
        default: []
      switch_sm:
        description: The options of M(ibfabric.core.ib_switch_sm), less C(save).
        type: dict
        default: {}
      switch_partitions:
        description: Partitions, as M(ibfabric.core.ib_switch_partition) takes them.
        type: list
        elements: dict
      switch_partitions_exclusive:
        description: Whether O(switch_partitions) is the whole truth within O(switch_managed_pkeys).
        type: bool
        default: false
      switch_managed_pkeys:
        description: The keys that the role owns, as V(all) or as a list of keys and ranges like V(0x10-0xfff).
        type: raw
      switch_save:
        description: Save the configuration whenever the switch has unsaved changes.
        type: bool
        default: true
      switch_allow_link_down:
        description: Allow changing ports that have a live link.
        type: bool
        default: false
      switch_allow_reset:
        description:
          - Allow the change to the split-ready profile, which deletes the configuration and reboots the switch.
          - If O(switch_sm) or O(switch_partitions) is set, the subnet manager and all partitions are then put back.
        type: bool
        default: false
      switch_backup_path:
        description: The file on the controller that gets the configuration before a reset. It is never overwritten.
        type: str
        default: ~/.ansible/ibfabric/backups/{{ inventory_hostname }}.cfg
      switch_reset_timeout:
        description: Seconds to wait for a switch after its reset.
        type: int
        default: 900
