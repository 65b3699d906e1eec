---
# Every manager includes this file for every phase, which keeps the phases in order.
- name: Stop if a manager has failed
  ansible.builtin.assert:
    that: groups[fabric_managers_group] | difference(ansible_play_hosts) | length == 0
    fail_msg: Another manager has failed, so this one is left as it is.
    quiet: true

- name: Bring in line {{ __fabric_phase.hosts | join(', ') }}
  ansible.builtin.include_role:
    name: ibfabric.core.opensm
  vars:
    __opensm_fabric: "{{ fabric_result.requests[inventory_hostname] }}"
    __opensm_fabric_options: "{{ fabric_opensm }}"
    opensm_allow_restart: "{{ __fabric_phase.restart }}"
  when: inventory_hostname in __fabric_phase.hosts
