---
- name: Read the hosts and the ports
  ansible.builtin.import_tasks: read.yml

- name: Check the plan that the packages make possible # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: check_plan_again
  run_once: true
  register: fabric_result

- name: Carry out the rest
  ansible.builtin.include_tasks: phase.yml
  loop: "{{ fabric_result.phases }}"
  loop_control:
    loop_var: __fabric_later_phase
    label: "{{ __fabric_later_phase.title }}"
