---
- name: Collect the variables
  ansible.builtin.import_tasks: steps/collect.yml

- name: Check the variables, and resolve the names # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: pose_question
    action: explain
  run_once: true

- name: Look at the fabric from each host
  ibfabric.core.internal_fabric:
    step: look
  ignore_unreachable: true

- name: Answer # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: explain
  run_once: true
  register: fabric_result
