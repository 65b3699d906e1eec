---
- name: Install one OpenSM for each subnet
  hosts: ib_subnet_managers
  gather_facts: false
  roles:
    - role: ibfabric.core.opensm
      opensm_priority: 9
      opensm_partitions:
        - {pkey: 0x7fff, ipoib: true, members: {limited: [ALL], full: [SELF]}}
        - pkey: "{{ '0x10' if inventory_hostname == 'compute' else '0x20' }}"
          members: {full: ["0x0002c90300a00021"]}
