---
# The body of the other playbooks here.
- name: Find the subnet managers
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Fail rather than pass on no host at all
      ansible.builtin.assert:
        that: groups[fabric_managers_group | default('ib_subnet_managers')] | default([]) | length > 0
        fail_msg: The inventory has no host in {{ fabric_managers_group | default('ib_subnet_managers') }}. Give one with -i.
        quiet: true

- name: Fabric {{ fabric_action }}
  hosts: "{{ fabric_managers_group | default('ib_subnet_managers') }}"
  gather_facts: false
  become: true
  roles:
    - ibfabric.core.fabric
