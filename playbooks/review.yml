---
# It reads fabric_inventory by itself, since Ansible would ask for the Vault password.
- name: Plan a branch against its base, without a host and without Vault
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Run the action
      ansible.builtin.import_role:
        name: ibfabric.core.fabric
        tasks_from: review.yml
