---
__fabric_kind: >-
  {{ 'switch' if fabric_switches_group in group_names or ansible_connection | default('') == 'ibfabric.core.mlnx_os'
     else 'ufm' if fabric_ufm_group in group_names
     else 'opensm' if fabric_managers_group in group_names
     else 'observer' }}
__fabric_reads: "{{ fabric_action in ['adopt', 'plan', 'apply', 'verify'] }}"

# The plan does not cover these, so `apply` runs the opensm role even when the plan is empty.
__fabric_uses_whole_role: >-
  {{ opensm_manage_service | default(true) | bool or [
       opensm_node_names | default(none),
       opensm_root_guids | default(none),
       opensm_preloaded_routes | default(none),
       opensm_partitions | default(none),
       opensm_qos | default(none),
     ] | reject('in', [none, '']) | list | length > 0 }}
