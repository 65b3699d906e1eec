---
# Shows a pull request's plan against its base. It has no secret, and no way to the fabric.
name: review
"on": pull_request
permissions: {}
concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4 # The pull request merged into its base, which is then HEAD's first parent.
        with:
          fetch-depth: 2
          persist-credentials: false
      - name: Install the collection
        run: |
          pip install ansible-core ClusterShell jsonschema
          ansible-galaxy collection install "$IBFABRIC_COLLECTION"
        env:
          IBFABRIC_COLLECTION: ${{ vars.IBFABRIC_COLLECTION }} # git+URL,TAG
      - name: Plan against the base
        run: ansible-playbook -i localhost, ibfabric.core.review -e fabric_inventory=hosts.yml -e fabric_base=HEAD^1
      - name: Show the plan
        if: ${{ !cancelled() }}
        run: |
          mkdir -p .plan
          test -f .plan/plan.md || echo "There is no fabric plan. The log of the job review says why." > .plan/plan.md
          cat .plan/plan.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: plan
          path: .plan
          include-hidden-files: true
          overwrite: true

  # The only job that may write, so it runs none of the pull request's files. A fork's plan is in the run's summary.
  comment:
    needs: review
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: plan
      - name: Put the plan in the pull request
        run: gh pr comment "$NUMBER" --body-file plan.md --edit-last --create-if-none
        env:
          NUMBER: ${{ github.event.pull_request.number }}
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
