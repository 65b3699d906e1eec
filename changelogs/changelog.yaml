ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: Partitions and OpenSM settings, verified on the ports, and
        a lab to try them in.
    fragments:
    - first.yml
    modules:
    - description: The work of the lab role (private)
      name: internal_lab
      namespace: ''
    - description: The work of the opensm role (private)
      name: internal_opensm
      namespace: ''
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
    release_date: '2026-12-25'
