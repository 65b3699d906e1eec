---
- name: Stop the twin
  hosts: localhost
  gather_facts: false
  roles:
    - role: ibfabric.core.lab
      lab_name: ib
      lab_state: absent
