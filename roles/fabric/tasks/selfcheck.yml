---
- name: Survey the fabric
  ansible.builtin.import_tasks: steps/survey.yml

- name: Report the comparisons # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: selfcheck
  run_once: true
  register: fabric_result
