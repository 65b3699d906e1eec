---
- name: Plan each host
  ibfabric.core.internal_fabric:
    step: plan_host
  register: __fabric_host
  ignore_unreachable: true

- name: Complete the reading of the ports
  ibfabric.core.internal_fabric:
    step: complete_reading
  ignore_unreachable: true
