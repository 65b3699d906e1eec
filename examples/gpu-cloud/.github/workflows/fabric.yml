---
# Plans each merge on the fabric, applies that plan once it is approved, and checks the fabric every night.
# Before you use it, as docs/guides/automating.md explains:
#   - Give the environment `fabric` required reviewers. Without them nothing waits for approval.
#   - Limit the runner group `fabric` to this file on main. Otherwise a pull request can ask for its runners.
name: fabric
"on":
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      allow:
        description: Consent, such as restart,mass_change
  schedule:
    - cron: "17 3 * * *"
permissions:
  contents: read
env:
  ALLOW: ${{ inputs.allow }} # Ansible looks it up, so that it stays one value.

jobs:
  plan:
    if: github.event_name != 'schedule' && github.ref == 'refs/heads/main'
    runs-on: {group: fabric}
    outputs:
      digest: ${{ steps.plan.outputs.PLAN_DIGEST }}
      has_work: ${{ steps.plan.outputs.PLAN_HAS_WORK }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Plan on the fabric
        id: plan
        run: |
          ansible-playbook -i hosts.yml ibfabric.core.plan -e @vault.yml -e "fabric_allow={{ lookup('env', 'ALLOW') }}"
          cat .plan/plan.env >> "$GITHUB_OUTPUT"
      - name: Show the plan
        if: ${{ !cancelled() }}
        run: test ! -f .plan/plan.md || cat .plan/plan.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: plan
          path: .plan
          include-hidden-files: true
          overwrite: true

  apply:
    needs: plan
    if: needs.plan.outputs.has_work == 'true'
    runs-on: {group: fabric}
    environment: fabric
    concurrency:
      group: fabric-apply
      cancel-in-progress: false
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Apply the plan that was approved
        run: |
          ansible-playbook -i hosts.yml ibfabric.core.apply -e @vault.yml -e "fabric_allow={{ lookup('env', 'ALLOW') }}" \
            -e fabric_require_digest=true -e "fabric_plan_digest=$PLAN_DIGEST"
        env:
          PLAN_DIGEST: ${{ needs.plan.outputs.digest }}

  nightly:
    if: github.event_name == 'schedule'
    runs-on: {group: fabric}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Verify
        run: ansible-playbook -i hosts.yml ibfabric.core.verify -e @vault.yml
      - name: Audit # Outside the checkout, so that the last count of key violations is kept.
        if: ${{ !cancelled() }}
        run: ansible-playbook -i hosts.yml ibfabric.core.audit -e @vault.yml -e "fabric_output_dir='$HOME/fabric-audit'"
      - name: Check the cables and links # Outside the checkout, so that the counters' last reading is kept.
        if: ${{ !cancelled() }}
        run: ansible-playbook -i hosts.yml ibfabric.core.health -e @vault.yml -e "fabric_output_dir='$HOME/fabric-health'"
