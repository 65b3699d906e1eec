---
minor_changes:
  - fabric - a rule against ``ALL_CAS``, a group or a range costs time and memory by its smaller side, so each tenant of a large fabric can have its own.
  - fabric - when the reach of more than 32 groups of ports changes, ``reach.gained`` and ``reach.lost`` in ``plan.json`` set halves of them against each other. They state the same pairs in much less space.
  - fabric - ``plan.json`` has each ``reaches_before`` and ``reaches_after`` on one line, and ``plan.html`` draws no picture of more than 320 rows.
bugfixes:
  - fabric - a ``plan.json`` of more than 64 MiB no longer stops the next plan.
  - Files whose lines end in a bare carriage return, YAML on one line, long values behind YAML aliases, and workbooks that unpack to millions of elements no longer get past the limits in ``docs/limits.md``.
