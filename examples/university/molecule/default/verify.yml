---
- name: Verify the twin
  ansible.builtin.import_playbook: ibfabric.core.twin_verify
  vars:
    fabric_twin_paths:
      - {from: cpu01, to: cpu16, talk: true}
      - {from: cpu01, to: med1, talk: false}
      - {from: med1, to: stor2, talk: true}
