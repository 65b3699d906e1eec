---
- name: Load the intent
  ansible.builtin.import_tasks: steps/load.yml

- name: Walk the fabric
  ibfabric.core.internal_fabric:
    step: walk
  ignore_unreachable: true

- name: Write the topology # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: discover
  run_once: true
  register: fabric_result
