---
- name: Fail if a tenant can get around its partitions
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: audit
