---
# meta/argument_specs.yml describes these. Null leaves a thing unmanaged.
fabric_action: plan
fabric_managers_group: ib_subnet_managers
fabric_switches_group: ib_switches
fabric_ufm_group: ib_ufm
fabric_observers_group: ib_observers
fabric_dir: "{{ inventory_dir | default(playbook_dir, true) }}"
fabric_topology: topology.yml
fabric_opensm: null
fabric_opensm_exclusive: false
fabric_security_profile: none
fabric_managed_pkeys: null
fabric_partitions: null
fabric_rules: null
fabric_qos: null
fabric_route_around: null
fabric_quarantine: null
fabric_also_quarantine: null
fabric_missing_hosts: error
fabric_waive: null
fabric_baseline: null
fabric_output_dir: .plan
fabric_allow: null
fabric_max_change_percent: 25
fabric_plan_digest: null
fabric_require_digest: false
fabric_export_hosts: null
fabric_export_devices: null
fabric_adopt_dir: .
fabric_discover_from: null
fabric_discover_accept: null
fabric_discover_prune: false
fabric_discover_hosts: null
fabric_node_name_map: null
fabric_cabling: null
