---
- name: Give the twin the site's variables
  hosts: localhost
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Load its inventory
      ansible.builtin.import_role:
        name: ibfabric.core.fabric
        tasks_from: twin/load.yml

- name: Apply them
  ansible.builtin.import_playbook: apply.yml
