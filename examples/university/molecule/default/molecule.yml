---
# The lab's managers have the names of the real ones, and its inventory redirects them to the twin.
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/hosts.yml
        - --inventory=${MOLECULE_EPHEMERAL_DIRECTORY}/ib/inventory.yml
scenario:
  test_sequence: [create, converge, idempotence, verify, destroy]
prerun: false
