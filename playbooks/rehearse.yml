---
- name: Apply the change to a simulated twin
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: rehearse
