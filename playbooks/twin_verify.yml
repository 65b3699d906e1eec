---
- name: Ask OpenSM itself who has a path to whom
  hosts: localhost
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Query the path records
      ansible.builtin.import_role:
        name: ibfabric.core.fabric
        tasks_from: twin/ask.yml

- name: Verify the twin
  ansible.builtin.import_playbook: verify.yml
