---
- name: Configure both managers
  hosts: ib_subnet_managers
  gather_facts: false
  serial: 1 # They restart, so the standby goes first and the master after it.
  order: reverse_inventory
  roles:
    - role: ibfabric.core.opensm
      opensm_allow_restart: true
      opensm_options:
        routing_engine: [updn, minhop]
        sweep_interval: 20
        sm_key: "0x5ec2e7"
        sminfo_polling_timeout: 2000
      opensm_partitions_exclusive: true
      opensm_managed_pkeys: all
      opensm_partitions:
        - {pkey: 0x7fff, ipoib: true, members: {limited: [ALL], full: [SELF]}}
        - {pkey: 0x10, name: blue, index0: true, members: {full: [0x0002c90300a00021, "00:02:c9:03:00:a0:00:31"]}}
      opensm_node_names:
        0x0002c90200b00000: !unsafe "rack {{ 7*7 }}; <b>"
      opensm_root_guids: [0x0002c90200c00000, "0002c90200c00001"]
      opensm_preloaded_routes: []
