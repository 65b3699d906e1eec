---
- name: Apply the fabric in git, with its switch
  ansible.builtin.import_playbook: ibfabric.core.apply

- name: Hand the keys to the role and to the module
  hosts: lab-sm1
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: ibfabric.core.opensm
      vars:
        opensm_options: "{{ fabric_opensm | combine({'sweep_interval': 1, 'm_key': next_m_key}) }}"
        opensm_partitions: [{pkey: 0x1000, members: {full: ["0x0002c90300a00011", "0x0002c90300a00021"]}}]
        opensm_allow_restart: true

    - name: Run the module
      ibfabric.core.opensm_config:
        options: "{{ fabric_opensm }}"

- name: Hand the keys to a lab
  hosts: lab-sm1
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    lab_dir: "{{ inventory_dir }}/lab"
    lab_hosts: 2
    lab_strict: true
    lab_add_hosts: false
    lab_opensm_options: "{{ fabric_opensm }}"
  tasks:
    - name: Start it, and stop it whatever happens
      block:
        - name: Start it
          ansible.builtin.include_role:
            name: ibfabric.core.lab
      always:
        - name: Stop it
          ansible.builtin.include_role:
            name: ibfabric.core.lab
          vars:
            lab_state: absent
