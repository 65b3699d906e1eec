---
- name: Survey the fabric
  ansible.builtin.import_tasks: steps/survey.yml

- name: Compare the links with the plan # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: health
  run_once: true
  register: fabric_result
