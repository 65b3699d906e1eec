---
# Starts a lab in ~/.cache/ibfabric/lab. Add `-e lab_state=absent` to stop it.
- name: Start or stop a lab
  hosts: localhost
  gather_facts: false
  roles:
    - ibfabric.core.lab
