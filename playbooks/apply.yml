---
- name: Plan, write, sweep and verify
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: apply
