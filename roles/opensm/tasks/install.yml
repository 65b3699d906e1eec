---
- name: Find the package manager
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr]
  when: "'pkg_mgr' not in ansible_facts"

- name: Look for an installed OpenSM
  ansible.builtin.stat:
    path: "{{ opensm_executable | default('/usr/sbin/opensm', true) }}"
    get_checksum: false
  register: __opensm_program

- name: Install the packages, without starting OpenSM on every port
  ansible.builtin.apt:
    name: "{{ opensm_packages }}"
    update_cache: "{{ not __opensm_program.stat.exists }}"
    policy_rc_d: 101
  throttle: 1 # Two aliases of one host would remove each other's policy.
  when: ansible_facts.pkg_mgr | default('') == 'apt'

- name: Install the packages
  ansible.builtin.package:
    name: "{{ opensm_packages }}"
  when: ansible_facts.pkg_mgr | default('apt') != 'apt'
