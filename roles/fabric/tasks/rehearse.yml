---
- name: Collect each host's variables
  ibfabric.core.internal_fabric:
    step: collect
    for_twin: true

- name: Apply the plan to a twin # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: rehearse
  run_once: true
  register: fabric_result
