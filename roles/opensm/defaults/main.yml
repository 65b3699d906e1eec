---
# meta/argument_specs.yml describes these. Null leaves a thing as it is.
opensm_options: {}
opensm_partitions: null
opensm_partitions_exclusive: false
opensm_managed_pkeys: null
opensm_qos: null
opensm_node_names: null
opensm_root_guids: null
opensm_preloaded_routes: null

opensm_port_guid: null
opensm_priority: null
opensm_config_file: null
opensm_partitions_file: null

opensm_manage_service: true
opensm_packaging: auto
opensm_packages: [opensm, infiniband-diags]
opensm_executable: null
opensm_allow_restart: false
opensm_restart_command: null

opensm_backup: true
opensm_verify: true
opensm_timeout: 120
