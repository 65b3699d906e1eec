---
- name: Stop the twin
  hosts: localhost
  gather_facts: false
  roles:
    - role: ibfabric.core.lab
      lab_name: twin
      lab_state: absent
