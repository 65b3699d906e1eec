---
- name: Plan against the base
  ibfabric.core.internal_fabric:
    step: review
  register: fabric_result
