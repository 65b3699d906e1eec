---
- name: Survey the fabric
  ansible.builtin.import_tasks: steps/survey.yml

- name: Judge what protects the fabric # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: audit
  run_once: true
  register: fabric_result
