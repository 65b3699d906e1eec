---
# Every manager includes this file for every phase, which keeps the phases in order.
- name: Bring in line {{ __fabric_phase.hosts | join(', ') }}
  ansible.builtin.include_role:
    name: ibfabric.core.opensm
  vars:
    __opensm_fabric: "{{ fabric_result.requests[inventory_hostname] }}"
    __opensm_fabric_options: "{{ fabric_opensm }}"
    opensm_allow_restart: "{{ __fabric_phase.restart }}"
  when: inventory_hostname in __fabric_phase.hosts
