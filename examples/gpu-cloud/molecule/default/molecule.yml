---
# The lab's managers have the names of the real ones, and its inventory redirects them to the twin.
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/hosts.yml
        - --inventory=${MOLECULE_EPHEMERAL_DIRECTORY}/ib/inventory.yml
        - --extra-vars=vault_m_key=0x1111 vault_sm_key=0x2222 vault_sa_key=0x3333 # For the twin alone.
scenario:
  test_sequence: [create, converge, idempotence, verify, destroy]
prerun: false
