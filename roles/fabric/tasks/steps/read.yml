---
- name: Plan each host
  ibfabric.core.internal_fabric:
    step: plan_host
  register: __fabric_host
  ignore_unreachable: true

- name: Read the ports, unless the master has
  ibfabric.core.internal_fabric:
    step: read_ports
  ignore_unreachable: true
  when: __fabric_host.can_read_ports | default(false)
