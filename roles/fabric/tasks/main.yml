---
- name: Collect each host's variables
  ibfabric.core.internal_fabric:
    step: collect
    variables:
      fabric_dir: "{{ fabric_dir }}"
      fabric_topology: "{{ fabric_topology }}"
      fabric_opensm: "{{ fabric_opensm }}"
      fabric_managed_pkeys: "{{ fabric_managed_pkeys }}"
      fabric_partitions: "{{ fabric_partitions }}"
      fabric_rules: "{{ fabric_rules }}"
      fabric_qos: "{{ fabric_qos }}"
      fabric_route_around: "{{ fabric_route_around }}"
      fabric_quarantine: "{{ fabric_quarantine }}"
      fabric_also_quarantine: "{{ fabric_also_quarantine }}"
      fabric_missing_hosts: "{{ fabric_missing_hosts }}"
      fabric_waive: "{{ fabric_waive }}"
      fabric_baseline: "{{ fabric_baseline }}"
      fabric_output_dir: "{{ fabric_output_dir }}"
      fabric_allow: "{{ fabric_allow }}"
      fabric_max_change_percent: "{{ fabric_max_change_percent }}"
      fabric_plan_digest: "{{ fabric_plan_digest }}"
      fabric_adopt_dir: "{{ fabric_adopt_dir }}"
      fabric_discover_from: "{{ fabric_discover_from }}"
      fabric_discover_accept: "{{ fabric_discover_accept }}"
      fabric_discover_prune: "{{ fabric_discover_prune }}"
      fabric_node_name_map: "{{ fabric_node_name_map }}"
    kind: "{{ __fabric_kind }}"
    uses_whole_role: "{{ __fabric_uses_whole_role }}"
    opensm:
      options: "{{ opensm_options | default(none) }}"
      port_guid: "{{ opensm_port_guid | default(none) }}"
      priority: "{{ opensm_priority | default(none) }}"
      config_file: "{{ opensm_config_file | default(none) }}"
      partitions_file: "{{ opensm_partitions_file | default(none) }}"
      packaging: "{{ opensm_packaging | default(none) }}"
      executable: "{{ opensm_executable | default(none) }}"
      restart_command: "{{ opensm_restart_command | default(none) }}"
      manage_service: "{{ opensm_manage_service | default(true) | bool }}"

- name: Check the variables, and resolve the names # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: resolve
    action: "{{ fabric_action }}"
    groups:
      managers: "{{ fabric_managers_group }}"
      switches: "{{ fabric_switches_group }}"
      ufm: "{{ fabric_ufm_group }}"
      observers: "{{ fabric_observers_group }}"
  run_once: true
  register: __fabric_resolved

- name: Prepare a host, or read a switch or UFM
  ansible.builtin.include_tasks: read-{{ __fabric_kind }}.yml
  when: >-
    fabric_action == 'apply' and opensm_manage_service | default(true) | bool
    if __fabric_kind == 'opensm' else __fabric_kind != 'observer' and __fabric_reads

- name: Read the managers and the fabric
  ibfabric.core.internal_fabric:
    step: "{{ 'walk' if fabric_action == 'discover' else 'read' }}"
    action: "{{ fabric_action }}"
  ignore_unreachable: true
  when: __fabric_reads or fabric_action == 'discover'

- name: Look at the fabric, if no host is master
  ibfabric.core.internal_fabric:
    step: observe
  ignore_unreachable: true
  when: __fabric_reads

- name: Run the action {{ fabric_action }} # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: "{{ fabric_action }}"
    hosts: "{{ fabric_discover_hosts }}"
  run_once: true
  register: fabric_result

- name: Give a manager with nothing to change its result # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    opensm_result: "{{ fabric_result.idle_results[inventory_hostname] }}"
  when: inventory_hostname in fabric_result.idle_results | default({})

- name: Apply it, standbys first
  ansible.builtin.include_tasks: phase.yml
  loop: "{{ fabric_result.phases | default([]) }}"
  loop_control:
    loop_var: __fabric_phase
    label: "{{ __fabric_phase.step }}"
