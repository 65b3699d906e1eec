---
- name: Halt the host and stop the fabrics
  hosts: localhost
  gather_facts: false
  vars_files: [files/settings.yml]
  tasks:
    - name: Halt the host and remove its files
      ansible.builtin.script: files/halt {{ folder | quote }}
      args:
        removes: "{{ folder }}/root"

    - name: Stop the fabrics
      ansible.builtin.include_role:
        name: ibfabric.core.lab
      loop: "{{ subnets | list }}"
      loop_control:
        loop_var: lab_name
      vars:
        lab_state: absent
