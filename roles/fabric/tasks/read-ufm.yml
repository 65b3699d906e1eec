---
- name: Read UFM
  ansible.builtin.include_role:
    name: ibfabric.core.ufm
    tasks_from: step.yml
    apply:
      ignore_errors: true # The plan reports it.
      ignore_unreachable: true
  vars:
    __ufm_step: plan
    __ufm_fabric: "{{ __fabric_resolved.request }}"
