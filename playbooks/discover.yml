---
- name: Ask the inventory's hosts for their ports
  hosts: "{{ fabric_discover_hosts | default('!all', true) }}"
  gather_facts: false
  tasks:
    - name: List the RDMA ports
      ibfabric.core.opensm_info:
      register: __fabric_local
      ignore_unreachable: true

- name: Let a dump do without an inventory
  ansible.builtin.import_playbook: _dump.yml

- name: Write or update the topology file
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: discover
