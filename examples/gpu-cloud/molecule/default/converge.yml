---
- name: Never touch the real managers
  hosts: ib_subnet_managers
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check that the twin stands in for them
      ansible.builtin.assert:
        that: lab_run is defined

- name: Apply
  ansible.builtin.import_playbook: ibfabric.core.apply
  vars:
    fabric_allow: mass_change,restart
