---
- name: Start a lab with a master and a standby
  hosts: localhost
  gather_facts: false
  roles:
    - role: ibfabric.core.lab
      lab_hosts: 6
      lab_managers: 2
