---
major_changes:
  - The plan covers all that ``apply`` does, with packages, the service, node names, root GUIDs and preloaded routes,
    and ``verify`` fails where any of them differs from git. ``plan.json`` lists each change under ``changes``.
    Digests differ from those of 0.2.0, so plan again after upgrading.
minor_changes:
  - fabric role - ``fabric_opensm_exclusive`` returns options that git does not name to their defaults, and ``adopt``
    sets it. Without it, each such option gives the warning ``unmanaged-option``.
  - fabric role - ``apply`` prints far fewer tasks, and ends with what changed, which ``fabric_result`` has in ``summary``.
    Its private key ``idle_results`` is gone.
  - fabric role - plans are worded in whole sentences, ask only for consent that is missing, and show a standby's
    partition changes where they differ from the master's.
  - opensm role - it is one task, and no longer flushes the play's handlers.
bugfixes:
  - fabric role - ``plan`` fails on what ``apply`` would refuse, such as ``opensm_partitions`` on a manager, a restart
    that nothing can carry out, or a fabric without a master.
  - fabric role - a run that is refused no longer installs packages first.
  - fabric role - new node names, and the first root GUIDs or preloaded routes, need the consent ``restart`` like any
    other change that needs a restart, and with it OpenSM now restarts. Until now they were written and left pending.
  - On ansible-core 2.22, the values of ordinary options are no longer cut out of GUIDs, diffs and the recap.
