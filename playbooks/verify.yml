---
- name: Fail on drift in files or ports
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: verify
