---
# Before ansible-core 2.19, a null that passes through an expression becomes an empty string.
- name: Switch step {{ __switch_step }}
  ibfabric.core.internal_switch:
    step: "{{ __switch_step }}"
    split_ports: "{{ switch_split_ports | default(omit, true) }}"
    unsplit_ports: "{{ switch_unsplit_ports | default(omit, true) }}"
    sm: "{{ switch_sm | default(omit, true) }}"
    partitions: "{{ omit if switch_partitions is none else switch_partitions }}"
    exclusive: "{{ switch_partitions_exclusive }}"
    managed_pkeys: "{{ switch_managed_pkeys | default(omit, true) }}"
    fabric: "{{ __switch_fabric | default(omit, true) }}"
    save: "{{ switch_save }}"
    allow_link_down: "{{ switch_allow_link_down }}"
    allow_reset: "{{ switch_allow_reset }}"
    backup_path: "{{ switch_backup_path }}"
    reset_timeout: "{{ switch_reset_timeout }}"
  register: switch_result
