---
- name: Apply the partitions to UFM
  ibfabric.core.internal_fabric:
    step: apply_role
    role: ufm
  register: ufm_result
