---
# The body of the other playbooks here.
- name: Find the subnet managers
  hosts: "{{ 'all:localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars:
    __fabric_group: "{{ fabric_managers_group | default('ib_subnet_managers') }}"
    __fabric_ufm: "{{ fabric_ufm_group | default('ib_ufm') }}"
    __fabric_managers: "{{ groups[__fabric_group] | default([]) + groups[__fabric_ufm] | default([]) }}"
  tasks:
    - name: Fail rather than pass on no manager at all # noqa: run-once[task]
      ansible.builtin.assert:
        that:
          - __fabric_managers | length > 0
          - ansible_limit is not defined or __fabric_managers | intersect(ansible_play_hosts_all) | length > 0
        fail_msg: This run has no host in {{ __fabric_group }} or {{ __fabric_ufm }}. Give the inventory with -i, and drop --limit.
        quiet: true
      run_once: true

- name: Fabric {{ fabric_action }}
  hosts: >-
    {{ [
      fabric_managers_group | default('ib_subnet_managers'),
      fabric_ufm_group | default('ib_ufm'),
      fabric_switches_group | default('ib_switches'),
      fabric_observers_group | default('ib_observers'),
    ] | select('in', groups) | list or '!all' }}
  gather_facts: false
  become: true
  strategy: linear # The phases depend on it.
  tasks:
    - name: Run the action
      ansible.builtin.import_role:
        name: ibfabric.core.fabric
        tasks_from: "{{ fabric_action | default('plan') }}.yml"
