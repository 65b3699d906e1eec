---
# `make demo` runs this. It discovers a simulated fabric, and plans, rehearses, applies and verifies two tenants.
- name: Start real OpenSM on a simulated fabric
  hosts: localhost
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  roles:
    - ibfabric.core.lab

- name: Isolate two tenants
  hosts: ib_subnet_managers
  gather_facts: false
  tasks:
    - name: Run the demo, and stop the lab whatever happens
      block:
        - name: Tell the story
          ansible.builtin.import_tasks: tasks/two-tenants.yml
      always:
        - name: Stop the lab
          ansible.builtin.include_role:
            name: ibfabric.core.lab
          vars:
            lab_state: absent
