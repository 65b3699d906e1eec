---
- name: Collect the variables
  ansible.builtin.import_tasks: steps/collect.yml

- name: Write Slurm's topology # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: export
    action: export
  run_once: true
  register: fabric_result
