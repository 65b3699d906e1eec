---
# Before ansible-core 2.19, a null that passes through an expression becomes an empty string.
- name: UFM step {{ __ufm_step }}
  ibfabric.core.internal_ufm:
    step: "{{ __ufm_step }}"
    fabric: "{{ __ufm_fabric | default(omit, true) }}"
    method: "{{ ufm_method }}"
    partitions: "{{ omit if ufm_partitions in [none, ''] else ufm_partitions }}"
    exclusive: "{{ ufm_partitions_exclusive }}"
    managed_pkeys: "{{ ufm_managed_pkeys | default(omit, true) }}"
    timeout: "{{ ufm_timeout }}"
    url: "{{ ufm_url | default(omit, true) }}"
    username: "{{ ufm_username | default(omit, true) }}"
    password: "{{ ufm_password | default(omit, true) }}"
    token: "{{ ufm_token | default(omit, true) }}"
    client_cert: "{{ ufm_client_cert | default(omit, true) }}"
    client_key: "{{ ufm_client_key | default(omit, true) }}"
    ca_path: "{{ ufm_ca_path | default(omit, true) }}"
    validate_certs: "{{ ufm_validate_certs }}"
    user_ext_file: "{{ ufm_user_ext_file }}"
    generated_file: "{{ ufm_generated_file }}"
    sync_command: "{{ ufm_sync_command }}"
    backup: "{{ ufm_backup }}"
    lock_timeout: "{{ ufm_lock_timeout }}"
  register: ufm_result
