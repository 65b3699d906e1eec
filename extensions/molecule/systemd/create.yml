---
- name: Boot a Debian host on two simulated subnets
  hosts: localhost
  gather_facts: true
  gather_subset: [min]
  vars_files: [files/settings.yml]
  tasks:
    - name: Say why nothing happens
      ansible.builtin.debug:
        msg: SKIPPED. This scenario boots a systemd-nspawn container, which needs root.
      when: ansible_facts.effective_user_id != 0

    - name: Stop here without root
      ansible.builtin.meta: end_play
      when: ansible_facts.effective_user_id != 0

    - name: Start the fabrics
      ansible.builtin.include_role:
        name: ibfabric.core.lab
      loop: "{{ subnets | dict2items }}"
      loop_control:
        loop_var: subnet
      vars:
        lab_name: "{{ subnet.key }}"
        lab_managers: ["{{ subnet.value }}"]
        lab_start_managers: false
        lab_add_hosts: false

    - name: Build the host's files and boot it
      ansible.builtin.script: files/boot {{ folder | quote }} {{ subnets.compute }} {{ subnets.storage }}
      args:
        creates: "{{ folder }}/hosts.yml"
