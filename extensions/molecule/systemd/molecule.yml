---
# The role installs OpenSM on a systemd-nspawn host, reached over SSH, and drives Debian's real units.
# The host has a port on each of two simulated subnets. Without root, the scenario says so and does nothing.
ansible:
  executor:
    args:
      ansible_playbook: ["--inventory=${MOLECULE_EPHEMERAL_DIRECTORY}/hosts.yml"]
  env:
    ANSIBLE_PIPELINING: "true"
scenario:
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
prerun: false
