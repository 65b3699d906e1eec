---
- name: Let a dump do without an inventory
  ansible.builtin.import_playbook: _dump.yml

- name: Fail unless the fabric is cabled as planned, and its links are sound
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: health
