---
requires_ansible: ">=2.16.0"
# A default that one member lacks would fail its tasks, so each group is of the modules that share its options.
action_groups:
  opensm:  # config_file and executable
    - ib_fabric_info
    - ib_partition
    - ib_partition_info
    - ib_route_around
    - opensm_info
    - opensm_qos_policy
    - opensm_sweep
  switch:  # save
    - ib_port_split
    - ib_switch_partition
    - ib_switch_sm
