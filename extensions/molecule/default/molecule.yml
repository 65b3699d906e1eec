---
ansible:
  executor:
    args:
      ansible_playbook: ["--inventory=${MOLECULE_EPHEMERAL_DIRECTORY}/lab/inventory.yml"]
scenario:
  test_sequence: [create, converge, idempotence, verify, destroy]
prerun: false
