---
- name: Show who gains and loses what
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: plan
