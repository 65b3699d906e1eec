---
- name: Collect each host's variables
  ibfabric.core.internal_fabric:
    step: collect

- name: Check the variables, and resolve the names # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: resolve
    action: "{{ fabric_action }}"
  run_once: true
