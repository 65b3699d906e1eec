---
- name: Say whether hosts can talk, and why not
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: explain
