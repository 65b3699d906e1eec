---
- name: OpenSM step {{ __opensm_step }}
  ibfabric.core._opensm_role:
    step: "{{ __opensm_step }}"
    options: "{{ __opensm_options }}"
    service_settings: "{{ __opensm_service_settings }}"
    partitions: "{{ __opensm_request.partitions }}"
    fabric: "{{ __opensm_request.fabric | default(omit, true) }}"
    exclusive: "{{ __opensm_request.exclusive }}"
    managed_pkeys: "{{ __opensm_request.managed_pkeys }}"
    port_guid: "{{ __opensm_request.port_guid }}"
    priority: "{{ __opensm_request.priority }}"
    config_file: "{{ __opensm_request.config_file | default(omit, true) }}"
    partitions_file: "{{ __opensm_request.partitions_file }}"
    files: "{{ __opensm_request.files }}"
    manage_service: "{{ __opensm_request.manage_service }}"
    packaging: "{{ __opensm_request.packaging }}"
    executable: "{{ __opensm_request.executable }}"
    allow_restart: "{{ __opensm_request.allow_restart }}"
    restart_command: "{{ __opensm_request.restart_command }}"
    backup: "{{ __opensm_request.backup }}"
    verify: "{{ __opensm_request.verify }}"
    timeout: "{{ __opensm_request.timeout }}"
  register: opensm_result
