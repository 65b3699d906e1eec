---
- name: Stop the switches
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop
      ansible.builtin.import_tasks: tasks/emulator.yml
      vars:
        action_word: stop
