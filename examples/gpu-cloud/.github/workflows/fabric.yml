---
name: fabric
"on":
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      allow:
        description: Consent, such as restart,mass_change

jobs:
  validate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pip install ansible-core ClusterShell jsonschema && ansible-galaxy collection install "$COLLECTION"
        env:
          COLLECTION: ${{ vars.IBFABRIC_COLLECTION }} # git+URL,TAG
      - name: Validate
        run: ansible-playbook -i hosts.yml ibfabric.core.validate

  # These three need a runner that can reach the subnet managers, and has the collection and ANSIBLE_VAULT_PASSWORD_FILE.
  apply:
    if: github.event_name == 'push' || github.event_name == 'workflow_dispatch'
    runs-on: [self-hosted, fabric]
    concurrency: fabric
    steps:
      - uses: actions/checkout@v4
      - name: Apply
        run: ansible-playbook -i hosts.yml ibfabric.core.apply --diff -e @vault.yml -e "fabric_allow=$ALLOW"
        env:
          ALLOW: ${{ inputs.allow }}

  verify:
    if: github.event_name == 'schedule'
    runs-on: [self-hosted, fabric]
    concurrency: fabric
    steps:
      - uses: actions/checkout@v4
      - name: Verify
        run: ansible-playbook -i hosts.yml ibfabric.core.verify -e @vault.yml

  health:
    if: always() && github.event_name == 'schedule'
    needs: verify
    runs-on: [self-hosted, fabric]
    concurrency: fabric
    steps:
      - uses: actions/checkout@v4
      - name: Check the cables and links # Outside the checkout, so that the counters' last reading is kept.
        run: ansible-playbook -i hosts.yml ibfabric.core.health -e @vault.yml -e "fabric_output_dir=$HOME/fabric-health"
