---
- name: Collect the variables
  ansible.builtin.import_tasks: collect.yml

- name: Check the variables, and list the hosts # noqa: run-once[task]
  ibfabric.core.internal_fabric:
    step: list_hosts
    action: "{{ fabric_action }}"
  run_once: true

- name: Look at the fabric from each host
  ibfabric.core.internal_fabric:
    step: survey
  ignore_unreachable: true
