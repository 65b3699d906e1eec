---
- name: Compare the path records with fabric_twin_paths
  ibfabric.core.internal_fabric:
    step: ask_twin
