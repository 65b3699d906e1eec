---
- name: Collect the variables
  ansible.builtin.import_tasks: steps/collect.yml

- name: Apply the plan to a twin # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: rehearse
  run_once: true
  register: fabric_result
