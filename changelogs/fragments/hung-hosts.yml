---
minor_changes:
  - fabric - the consent `silent_port:HOSTS` lets a run go on although these hosts cannot be read. Without it, `plan` and
    `apply` refuse to change the table of a host that has a link and does not answer.
  - fabric - `link_down` disables a quarantined host's switch port before any file is written, and needs no answer from it.
  - opensm_sweep - return `silent_ports`.
bugfixes:
  - fabric, opensm, opensm_sweep, ib_route_around - a host that has a link and does not answer no longer fails a change
    that leaves its table alone, and is not waited for.
  - fabric - a standby whose adapter hangs or has no link no longer holds up the master's change, and `link_down` on a
    standby no longer fails the verdict.
  - ib_route_around - a port without routes made Ansible mark the manager as unreachable. Such ports are now returned in
    `unreachable_ports`.
