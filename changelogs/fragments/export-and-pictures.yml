---
minor_changes:
  - The playbook ``export`` writes Slurm's ``topology.conf`` and ``topology.yaml`` from the topology file, for the hosts
    and devices in ``fabric_export_hosts`` and ``fabric_export_devices``.
  - The reach matrix in ``plan.html`` has a row for each tenant, and tenants that are alike share one.
