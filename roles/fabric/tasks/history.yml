---
- name: Read the managers' records
  ansible.builtin.import_tasks: steps/survey.yml

- name: Tell the history # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: history
  run_once: true
  register: fabric_result
