---
minor_changes:
  - With ``fabric_hold_quarantine``, a quarantine given with ``-e`` is recorded on the managers, and holds until
    ``fabric_lift_quarantine`` names it. Every plan shows it. A lift enables the links that the quarantine took down.
  - Each change that ``apply`` makes or tries leaves a record in ``.ibfabric`` on the managers, with who started it and
    ``fabric_commit``. The playbook ``history`` prints the records, for the fabric or for a host, key or partition.
