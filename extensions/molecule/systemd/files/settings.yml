---
folder: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
subnets:
  compute: "0x0002c90300a00001"
  storage: "0x0002c90300a00071"
