---
- name: Start an HDR and an NDR switch that are not split-ready
  hosts: localhost
  gather_facts: false
  roles:
    - role: ibfabric.core.lab
      lab_start_managers: false
      lab_switches: [leaf0, {name: leaf1, model: QM9700}]
