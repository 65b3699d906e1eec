---
- name: Turn the managers' files into variables
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: adopt
