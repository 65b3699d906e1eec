---
ib_switches:
  hosts:
    leaf0: {ports: 1/1-1/40, count: 40}
    leaf1: {ports: 1/1/1-1/16/2, count: 32}
  vars:
    folder: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/lab/switches"
