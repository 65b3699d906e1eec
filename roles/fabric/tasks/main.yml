---
- name: Run the action {{ fabric_action }}
  ansible.builtin.include_tasks: "{{ fabric_action }}.yml"
