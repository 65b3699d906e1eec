---
- name: Start a lab with a master and a standby
  hosts: localhost
  gather_facts: false
  roles:
    - role: ibfabric.core.lab
      lab_hosts: 6
      lab_managers: 2
      lab_opensm_options: {sm_key: "0x5ec2e7"} # Changing it later would make two masters for a while.
