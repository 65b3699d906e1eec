---
- name: Destroy the twin
  ansible.builtin.import_playbook: ibfabric.core.twin_destroy
