---
- name: Check variables, findings and rules, without contacting a host
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: validate
