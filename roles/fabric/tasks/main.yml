---
- name: Collect each manager's variables
  ibfabric.core.internal_fabric:
    step: collect
    variables:
      fabric_dir: "{{ fabric_dir }}"
      fabric_topology: "{{ fabric_topology }}"
      fabric_opensm: "{{ fabric_opensm }}"
      fabric_managed_pkeys: "{{ fabric_managed_pkeys }}"
      fabric_partitions: "{{ fabric_partitions }}"
      fabric_rules: "{{ fabric_rules }}"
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
    manager:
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
    group: "{{ fabric_managers_group }}"
  run_once: true

- name: Install OpenSM where that is ours to do
  ansible.builtin.include_tasks: install.yml
  when: fabric_action == 'apply' and opensm_manage_service | default(true) | bool

- name: Read the managers and the fabric
  ibfabric.core.internal_fabric:
    step: "{{ 'walk' if fabric_action == 'discover' else 'read' }}"
    action: "{{ fabric_action }}"
  ignore_unreachable: true
  when: fabric_action not in ['validate', 'rehearse'] and not (fabric_action == 'discover' and fabric_discover_from)

- name: Run the action {{ fabric_action }} # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: "{{ fabric_action }}"
    hosts: "{{ fabric_discover_hosts }}"
  run_once: true
  register: fabric_result

- name: Apply it, standbys first
  ansible.builtin.include_tasks: phase.yml
  loop: "{{ fabric_result.phases | default([]) }}"
  loop_control:
    loop_var: __fabric_phase

- name: Take the links of quarantined ports down
  ibfabric.core.internal_fabric:
    step: take_links_down
    master: "{{ fabric_result.master }}"
  when: fabric_action == 'apply' and 'link_down' in fabric_allow | string
