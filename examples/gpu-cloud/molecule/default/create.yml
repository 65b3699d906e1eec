---
- name: Start a twin of the fabric
  hosts: localhost
  gather_facts: false
  roles:
    - role: ibfabric.core.lab
      lab_name: ib
      lab_strict: true  # Only then do its ports keep and enforce the M_Key.
      lab_topology: "{{ playbook_dir }}/../../topology.yml"
      lab_managers: ["0x0002c90300a00001", "0x0002c90300a00011"]
