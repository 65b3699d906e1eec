---
# Starts the fabric that the guides use, and points the hosts ib-sm1 and ib-sm2 of this folder's inventory at it.
# Add `-e lab_state=absent` to stop it.
- name: Start or stop the practice fabric
  hosts: localhost
  gather_facts: false
  roles:
    - role: ibfabric.core.lab
      lab_name: ib
      lab_topology: "{{ playbook_dir }}/fabric.txt"
      lab_partitions_conf: "{{ lookup('ansible.builtin.file', 'partitions.conf') }}\n"
      lab_managers: ["0x0002c90300a00001", "0x0002c90300a00011"]
      lab_strict: true
      lab_add_hosts: false
  tasks:
    - name: Make a folder for each manager's variables
      ansible.builtin.file:
        path: "{{ playbook_dir }}/host_vars/{{ item }}"
        state: directory
        mode: "0755"
      loop: "{{ lab_result.managers | default({}) | list }}"

    - name: Tell Ansible how to reach each manager
      ansible.builtin.copy:
        dest: "{{ playbook_dir }}/host_vars/{{ item.key }}/lab.yml"
        content: "{{ item.value | to_nice_yaml }}"
        mode: "0644"
      loop: "{{ lab_result.managers | default({}) | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
