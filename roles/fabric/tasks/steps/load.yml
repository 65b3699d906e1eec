---
- name: Collect the variables
  ansible.builtin.import_tasks: collect.yml

- name: Check the variables, and resolve the names # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: resolve
    action: "{{ fabric_action }}"
  run_once: true
