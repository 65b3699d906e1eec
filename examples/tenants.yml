---
- name: Isolate two tenants
  hosts: ib_subnet_managers
  become: true
  tasks:
    - name: Set the partitions
      ibfabric.core.ib_partition:
        partitions:
          - {pkey: 0x7fff, members: {limited: [ALL], full: [SELF]}}
          - {pkey: 0x10, name: blue, index0: true, members: {full: ["0x0002c90300a00011", "0x0002c90300a00021"]}}
          - {pkey: 0x20, name: green, index0: true, members: {full: ["0x0002c90300a00031", "0x0002c90300a00041"]}}
      notify: Sweep and verify every port
  handlers:
    - name: Sweep and verify every port
      ibfabric.core.opensm_sweep:
