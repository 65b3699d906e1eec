---
# Shows a merge request's plan, plans each merge on the fabric, applies that plan once someone starts the job `apply`,
# and checks the fabric in scheduled pipelines. Before you use it, as docs/guides/automating.md explains:
#   - Protect the default branch, and mark the runner `fabric` as protected. Otherwise a merge request can ask for it.
#   - Set the variable IBFABRIC_COLLECTION to git+URL,TAG, and add a nightly pipeline schedule.
stages: [plan, apply, check]

# It has no secret, and no way to the fabric.
review:
  stage: plan
  image: python:3.12
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - pip install ansible-core ClusterShell jsonschema
    - ansible-galaxy collection install "$IBFABRIC_COLLECTION"
  script:
    - |
      ansible-playbook -i localhost, ibfabric.core.review -e fabric_inventory=hosts.yml \
        -e "fabric_base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
  artifacts:
    when: always
    expose_as: fabric plan
    paths: [.plan/]

plan:
  stage: plan
  tags: [fabric]
  resource_group: fabric
  rules:
    - if: &merged $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
  script:
    - ansible-playbook -i hosts.yml ibfabric.core.plan -e "fabric_allow={{ lookup('env', 'ALLOW') }}"
  artifacts:
    when: always
    paths: [.plan/]
    reports:
      dotenv: .plan/plan.env

# To give consent, start it with a variable such as ALLOW=restart,mass_change.
# plan needs silent_port too, so for that word run a new pipeline with ALLOW set.
apply:
  stage: apply
  needs: [plan]
  tags: [fabric]
  resource_group: fabric
  environment: fabric
  rules:
    - if: *merged
      when: manual
  script:
    - |
      ansible-playbook -i hosts.yml ibfabric.core.apply -e "fabric_allow={{ lookup('env', 'ALLOW') }}" \
        -e fabric_require_digest=true -e "fabric_plan_digest=$PLAN_DIGEST"

.nightly:
  stage: check
  tags: [fabric]
  resource_group: fabric
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE == "schedule"

verify:
  extends: .nightly
  script:
    - ansible-playbook -i hosts.yml ibfabric.core.verify

audit:
  extends: .nightly
  script: # Outside the checkout, so that the last count of key violations is kept.
    - ansible-playbook -i hosts.yml ibfabric.core.audit -e "fabric_output_dir='$HOME/fabric-audit'"

health:
  extends: .nightly
  script: # Outside the checkout, so that the counters' last reading is kept.
    - ansible-playbook -i hosts.yml ibfabric.core.health -e "fabric_output_dir='$HOME/fabric-health'"
