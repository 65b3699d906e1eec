---
- name: Compare the packet code with infiniband-diags
  ansible.builtin.import_playbook: _fabric.yml
  vars:
    fabric_action: selfcheck
