minor_changes:
  - The playbook ``review`` plans a branch against its base, with no host and no Vault password. It shows partitions,
    options, rules, hosts and the topology.
  - The example sites have workflows for GitHub Actions and GitLab CI, which show the plan in the pull request, apply only the
    plan that was approved, and run ``verify``, ``audit`` and ``health`` every night.
  - The playbook ``plan`` also writes ``plan.env``, which hands the digest to a pipeline's next job.
  - The playbooks ``twin_create``, ``twin_converge``, ``twin_verify`` and ``twin_destroy`` are a site's Molecule scenario. They
    work with the site's own host names, ``host_vars`` and switches, and without its Vault password.
  - The playbook ``adopt`` writes ``opensm_priority`` instead of the option ``sm_priority``, and turns on
    ``fabric_hold_quarantine``.
