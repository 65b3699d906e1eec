---
- name: Tell what apply has changed or tried, newest first
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: history
