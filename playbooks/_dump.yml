---
# The other playbooks take their variables from the managers. A dump needs none, so this host stands in for them.
- name: Read a dump without an inventory
  hosts: >-
    {{ 'localhost' if fabric_discover_from | default('', true) and not (
      groups[fabric_managers_group | default('ib_subnet_managers')] | default([])
      + groups[fabric_ufm_group | default('ib_ufm')] | default([])
    ) else '!all' }}
  gather_facts: false
  tasks:
    - name: Work in the current folder
      ansible.builtin.add_host:
        name: dump
        groups: "{{ fabric_managers_group | default('ib_subnet_managers') }}"
        ansible_connection: local
        fabric_dir: .
      changed_when: false
