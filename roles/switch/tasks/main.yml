---
- name: Configure the switch
  ansible.builtin.import_tasks: step.yml
  vars:
    __switch_step: apply
