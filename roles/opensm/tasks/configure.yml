---
# The handler sees the variables of the role's last use in a play, which need not be this one. Facts are current.
- name: Collect the request
  ansible.builtin.set_fact:
    __opensm_service_settings: ""
    __opensm_request:
      partitions: "{{ opensm_partitions }}"
      qos: "{{ opensm_qos }}"
      fabric: "{{ __opensm_fabric | default(none) }}"
      exclusive: "{{ opensm_partitions_exclusive }}"
      managed_pkeys: "{{ opensm_managed_pkeys }}"
      port_guid: "{{ opensm_port_guid }}"
      priority: "{{ opensm_priority }}"
      config_file: "{{ opensm_config_file }}"
      partitions_file: "{{ opensm_partitions_file }}"
      manage_service: "{{ opensm_manage_service }}"
      packaging: "{{ opensm_packaging }}"
      executable: "{{ opensm_executable }}"
      allow_restart: "{{ opensm_allow_restart }}"
      restart_command: "{{ opensm_restart_command }}"
      backup: "{{ opensm_backup }}"
      verify: "{{ opensm_verify }}"
      timeout: "{{ opensm_timeout }}"
      files: >-
        {{ {
          'node_name_map_name': opensm_node_names and lookup('ansible.builtin.template', 'node-names.j2'),
          'root_guid_file': opensm_root_guids and lookup('ansible.builtin.template', 'root-guids.j2'),
          'lfts_file': opensm_preloaded_routes and lookup('ansible.builtin.template', 'routes.j2'),
        } | to_json }}

- name: Collect the options, which may hold keys
  ansible.builtin.set_fact:
    __opensm_options: "{{ __opensm_fabric_options | default({}, true) | combine(opensm_options) }}"
  no_log: true

- name: Work out the service's settings
  when: opensm_manage_service | bool
  block:
    - name: Find the daemon, its port and its service
      ansible.builtin.import_tasks: step.yml
      vars:
        __opensm_step: survey

    - name: Render the service's settings
      ansible.builtin.set_fact:
        __opensm_service_settings: "{{ lookup('ansible.builtin.template', opensm_result.service.kind ~ '.j2') }}"
      when: opensm_result.service is mapping

- name: Work out what changes
  ansible.builtin.import_tasks: step.yml
  vars:
    # The fabric role has shown its own plan, so only a diff needs this one.
    __opensm_step: "{{ 'apply' if __opensm_is_planned | default(false) and not ansible_diff_mode else 'plan' }}"
  notify: Apply OpenSM's files

- name: Apply it now
  ansible.builtin.meta: flush_handlers

# Once a handler's failure has been rescued, Ansible flushes no more handlers for that host in the play.
- name: Apply it without the handler
  ansible.builtin.include_tasks: step.yml
  vars:
    __opensm_step: apply
  when: opensm_result is changed and opensm_result.step == 'plan' and not ansible_check_mode

- name: Start OpenSM at boot
  ansible.builtin.systemd_service:
    name: "{{ opensm_result.service.boot_unit }}"
    enabled: true
  when:
    - opensm_result.service is mapping
    - opensm_result.service.is_in_use
