---
- name: Read the switch
  ansible.builtin.include_role:
    name: ibfabric.core.switch
    tasks_from: step.yml
    apply:
      ignore_errors: true # The plan reports it.
  vars:
    __switch_step: plan
    __switch_fabric: "{{ __fabric_resolved.request if fabric_managers_group in group_names else '' }}"
