---
- name: "{{ (__fabric_later_phase | default(__fabric_phase)).title }}" # noqa: name[template]
  ibfabric.core.internal_fabric:
    step: carry_out_phase
    phase: "{{ __fabric_current }}"
  vars:
    __fabric_current: "{{ __fabric_later_phase | default(__fabric_phase) }}"
  when: inventory_hostname in __fabric_current.hosts
