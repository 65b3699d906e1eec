---
- name: Load the intent
  ansible.builtin.import_tasks: steps/load.yml

- name: Read the hosts and the ports
  ansible.builtin.import_tasks: steps/read.yml

- name: Register each host's result
  ansible.builtin.import_tasks: steps/register.yml

- name: Show the plan # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: plan
  run_once: true
  register: fabric_result
