---
- name: Stop the switches
  hosts: localhost
  gather_facts: false
  roles:
    - role: ibfabric.core.lab
      lab_state: absent
