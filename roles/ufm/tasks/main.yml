---
- name: Apply the partitions
  ansible.builtin.import_tasks: step.yml
  vars:
    __ufm_step: apply
