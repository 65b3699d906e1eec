---
- name: Write Slurm's topology from the topology file, without contacting a host
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: export
