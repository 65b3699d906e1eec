---
- name: Apply OpenSM's packages, files and service, and verify the ports
  ibfabric.core.internal_fabric:
    step: apply_role
    role: opensm
  register: opensm_result
