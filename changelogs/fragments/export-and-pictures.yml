---
minor_changes:
  - The playbook ``export`` writes Slurm's ``topology.conf`` and ``topology.yaml`` from the topology file, for the hosts
    and devices in ``fabric_export_hosts`` and ``fabric_export_devices``.
