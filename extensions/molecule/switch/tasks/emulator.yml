---
- name: Tell the emulator to {{ action_word }}
  ansible.builtin.command:
    argv: "{{ [ansible_playbook_python, '-m', 'support.mlnx_os', action_word, folder] + arguments | default([]) }}"
  environment:
    PYTHONPATH: "{{ playbook_dir }}/../../../tests:{{ playbook_dir }}/../../../.cache/collections"
  vars:
    folder: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/switches"
  changed_when: true
