---
- name: Install OpenSM
  ansible.builtin.include_tasks: install.yml
  when: opensm_manage_service | bool

- name: Configure OpenSM
  ansible.builtin.include_tasks: configure.yml
  # Check mode cannot ask a build that it has not installed.
  when: not (ansible_check_mode and opensm_manage_service | bool and not __opensm_program.stat.exists)
