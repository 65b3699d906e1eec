---
- name: Apply OpenSM's files
  ansible.builtin.include_tasks: step.yml
  vars:
    __opensm_step: apply
  when: opensm_result.step == 'plan' and not ansible_check_mode
