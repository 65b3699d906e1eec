---
- name: Write the twin's inventory
  ibfabric.core.internal_fabric:
    step: write_twin

- name: Load the twin's inventory
  ansible.builtin.meta: refresh_inventory
