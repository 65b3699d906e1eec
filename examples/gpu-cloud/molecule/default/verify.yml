---
- name: Verify the twin
  ansible.builtin.import_playbook: ibfabric.core.twin_verify
  vars:
    fabric_twin_paths:
      - {from: "gpu001:mlx5_0", to: "gpu008:mlx5_1", talk: true}
      - {from: "gpu001:mlx5_0", to: "gpu009:mlx5_0", talk: false}
      - {from: "gpu013:mlx5_0", to: stor1, talk: true}
