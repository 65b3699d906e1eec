---
- name: Collect the variables
  ansible.builtin.import_tasks: steps/collect.yml

- name: Plan without the hosts # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: validate
  run_once: true
  register: fabric_result
