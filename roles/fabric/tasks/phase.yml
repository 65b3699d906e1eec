---
# Every host includes this file for every phase, which keeps the phases in order.
- name: Stop if a manager has failed
  ansible.builtin.assert:
    that: fabric_result.managers | difference(ansible_play_hosts) | length == 0
    fail_msg: Another manager has failed, so this host is left as it is.
    quiet: true

- name: Bring in line {{ __fabric_phase.hosts | join(', ') }}
  ansible.builtin.include_role:
    name: ibfabric.core.{{ __fabric_kind }}
  vars:
    __fabric_request: "{{ fabric_result.requests[inventory_hostname] | default('') }}"
    __opensm_fabric: "{{ __fabric_request }}"
    __opensm_fabric_options: "{{ fabric_opensm }}"
    __opensm_is_planned: "{{ not __fabric_uses_whole_role }}"
    __switch_fabric: "{{ __fabric_request }}"
    __ufm_fabric: "{{ __fabric_request }}"
    opensm_allow_restart: "{{ __fabric_phase.restart }}"
    switch_allow_reset: "{{ inventory_hostname in __fabric_phase.resets }}"
    switch_allow_link_down: "{{ inventory_hostname in __fabric_phase.links_down }}"
  when: inventory_hostname in __fabric_phase.hosts and __fabric_phase.step == 'write'

- name: Finish with the step {{ __fabric_phase.step }}
  ibfabric.core.internal_fabric:
    step: "{{ __fabric_phase.step }}"
    timeout: "{{ opensm_timeout | default(120) }}"
  when: inventory_hostname in __fabric_phase.hosts and __fabric_phase.step != 'write'
