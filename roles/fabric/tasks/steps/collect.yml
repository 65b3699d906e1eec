---
- name: Collect each host's variables
  ibfabric.core.internal_fabric:
    step: collect
