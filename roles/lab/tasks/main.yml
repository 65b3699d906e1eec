---
- name: Start or stop the lab
  ibfabric.core.internal_lab:
    state: "{{ lab_state }}"
    name: "{{ lab_name }}"
    dir: "{{ lab_dir }}"
    topology: "{{ lab_topology | default(omit, true) }}"
    hosts: "{{ lab_hosts }}"
    strict: "{{ lab_strict }}"
    agent_latency: "{{ lab_agent_latency }}"
    managers: "{{ lab_managers }}"
    start_managers: "{{ lab_start_managers }}"
    group: "{{ lab_group }}"
    options: "{{ lab_opensm_options }}"
    partitions: "{{ lab_partitions_conf }}"
    switches: "{{ lab_switches }}"
    timeout: "{{ lab_timeout }}"
  register: lab_result

- name: Add its subnet managers to the inventory
  ansible.builtin.add_host:
    name: "{{ item.key }}"
    groups: ["{{ lab_group }}"]
    ansible_connection: "{{ item.value.ansible_connection }}"
    ansible_become: "{{ item.value.ansible_become }}"
    ansible_python_interpreter: "{{ item.value.ansible_python_interpreter }}"
    opensm_config_file: "{{ item.value.opensm_config_file }}"
    opensm_port_guid: "{{ item.value.opensm_port_guid }}"
    opensm_manage_service: "{{ item.value.opensm_manage_service }}"
    opensm_restart_command: "{{ item.value.opensm_restart_command }}"
    lab_run: "{{ item.value.lab_run }}"
    lab_ports_file: "{{ item.value.lab_ports_file }}"
  loop: "{{ lab_result.managers | default({}) | dict2items }}"
  loop_control:
    label: "{{ item.key }}"
  changed_when: false
  when: lab_add_hosts | bool and not (ansible_check_mode and lab_result is changed)

- name: Add its switches to the inventory
  ansible.builtin.add_host:
    name: "{{ item }}"
    groups: [ib_switches]
    ansible_connection: "{{ __lab_switch.ansible_connection }}"
    ansible_host: "{{ __lab_switch.ansible_host }}"
    ansible_port: "{{ __lab_switch.ansible_port }}"
    ansible_user: "{{ __lab_switch.ansible_user }}"
    ansible_password: "{{ __lab_switch.ansible_password }}"
    ansible_mlnx_os_factory_password: "{{ __lab_switch.ansible_mlnx_os_factory_password }}"
    ansible_timeout: "{{ __lab_switch.ansible_timeout }}"
    ansible_mlnx_os_ssh_args: "{{ __lab_switch.ansible_mlnx_os_ssh_args }}"
    ansible_ssh_common_args: "{{ __lab_switch.ansible_ssh_common_args }}"
    ansible_ssh_extra_args: "{{ __lab_switch.ansible_ssh_extra_args }}"
    opensm_port_guid: "{{ __lab_switch.opensm_port_guid }}"
    switch_backup_path: "{{ __lab_switch.switch_backup_path }}"
  vars:
    __lab_switch: "{{ (lookup('ansible.builtin.file', lab_result.inventory) | from_json).ib_switches.hosts[item] }}"
  loop: "{{ lab_result.switches | default([]) }}"
  changed_when: false
  no_log: true # The result would show the passwords.
  when: lab_add_hosts | bool and not (ansible_check_mode and lab_result is changed)
