---
# The body of the other playbooks here.
- name: Find the subnet managers
  hosts: "{{ 'all:localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars:
    __fabric_group: "{{ fabric_managers_group | default('ib_subnet_managers') }}"
  tasks:
    - name: Fail rather than pass on no manager at all # noqa: run-once[task]
      ansible.builtin.assert:
        that:
          - groups[__fabric_group] | default([]) | length > 0
          - ansible_limit is not defined or groups[__fabric_group] | intersect(ansible_play_hosts_all) | length > 0
        fail_msg: This run has no host in {{ __fabric_group }}. Give the inventory with -i, and drop --limit.
        quiet: true
      run_once: true

- name: Fabric {{ fabric_action }}
  hosts: "{{ fabric_managers_group | default('ib_subnet_managers') }}"
  gather_facts: false
  become: true
  roles:
    - ibfabric.core.fabric
