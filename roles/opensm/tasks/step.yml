---
# Before ansible-core 2.19, a null that passes through an expression becomes an empty string.
- name: >-
    OpenSM step {{ __opensm_step ~ ', which waits for the lock and then for the ports' * (__opensm_step == 'apply') }}
  ibfabric.core.internal_opensm:
    step: "{{ __opensm_step }}"
    options: "{{ __opensm_options }}"
    service_settings: "{{ __opensm_service_settings }}"
    partitions: "{{ omit if __opensm_request.partitions is none else __opensm_request.partitions }}"
    qos: "{{ omit if __opensm_request.qos is none else __opensm_request.qos }}"
    fabric: "{{ __opensm_request.fabric | default(omit, true) }}"
    exclusive: "{{ __opensm_request.exclusive }}"
    managed_pkeys: "{{ __opensm_request.managed_pkeys | default(omit, true) }}"
    port_guid: "{{ __opensm_request.port_guid }}"
    priority: "{{ __opensm_request.priority }}"
    config_file: "{{ __opensm_request.config_file | default(omit, true) }}"
    partitions_file: "{{ __opensm_request.partitions_file | default(omit, true) }}"
    files: "{{ __opensm_request.files }}"
    manage_service: "{{ __opensm_request.manage_service }}"
    packaging: "{{ __opensm_request.packaging }}"
    executable: "{{ __opensm_request.executable | default(omit, true) }}"
    allow_restart: "{{ __opensm_request.allow_restart }}"
    restart_command: "{{ __opensm_request.restart_command | default(omit, true) }}"
    backup: "{{ __opensm_request.backup }}"
    verify: "{{ __opensm_request.verify }}"
    timeout: "{{ __opensm_request.timeout }}"
  register: opensm_result
