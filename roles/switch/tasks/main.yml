---
- name: Configure the switch
  ibfabric.core.internal_fabric:
    step: apply_role
    role: switch
  register: switch_result
