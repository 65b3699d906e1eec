---
- name: Start a twin of the fabric
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the lab
      ansible.builtin.import_role:
        name: ibfabric.core.fabric
        tasks_from: twin/create.yml
