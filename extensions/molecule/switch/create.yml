---
- name: Start an HDR and an NDR switch as they leave the factory
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start
      ansible.builtin.import_tasks: tasks/emulator.yml
      vars:
        action_word: start
        arguments: [hdr=hdr, ndr=ndr, --factory]
