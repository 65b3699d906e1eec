---
ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: Partitions and OpenSM settings, planned from git and verified
        on the ports, and a lab to try them in.
    fragments:
    - first.yml
    modules:
    - description: Manage InfiniBand partitions in OpenSM's partitions.conf
      name: ib_partition
      namespace: ''
    - description: Read the partitions in OpenSM's partitions.conf
      name: ib_partition_info
      namespace: ''
    - description: Set options in OpenSM's opensm.conf
      name: opensm_config
      namespace: ''
    - description: List a host's RDMA ports and its running OpenSM daemons
      name: opensm_info
      namespace: ''
    - description: Make OpenSM apply its files, and prove it by reading the ports
      name: opensm_sweep
      namespace: ''
    plugins:
      filter:
      - description: Write a GUID in one spelling
        name: guid
        namespace: null
      lookup:
      - description: Turn host names into port GUIDs
        name: ports
        namespace: null
    release_date: '2026-12-25'
