---
major_changes:
  - fabric role - ``apply``, ``verify`` and ``rehearse`` end with a verdict on one reading of every manager and port. It
    is printed, returned as ``fabric_result.verdict``, and written to ``verdict.json`` in ``fabric_output_dir``.
minor_changes:
  - fabric role - ``fabric_require_digest`` makes ``apply`` refuse a change without a digest. An empty digest gives a warning.
  - fabric role - ``rehearse`` applies options, root GUIDs, preloaded routes, QoS and drains to its twin.
  - opensm role - ``opensm_result`` has ``ports_reachable``.
bugfixes:
  - fabric role - ``apply`` and ``verify`` fail without exactly one master, when a manager dies or changes during the run,
    and when no listed observer can be reached.
  - fabric role - ``apply`` and ``verify`` fail when nothing is declared. If a site is meant to be so, waive ``nothing-declared``.
  - fabric role - hosts behind a switch that the master cannot see no longer count as off. Waive ``missing-switch`` for a
    rack that is powered down, or prune it from the topology.
  - fabric role - ports that are on the wire but not in the topology count in keywords, rules, quarantines, the plan's
    counts and ``mass_change``. A newly cabled port of a known adapter belongs to its host.
  - fabric role - flags on OpenSM's command line count as options, and one that contradicts git fails the verdict. A
    restart no longer loses the path in ``-P``.
  - fabric role - a run that finds the master changed since its plan takes its standbys back.
  - fabric and opensm roles - a change after which OpenSM cannot route is taken back, and fails with OpenSM's reason. To
    move to an engine that leaves gaps between hosts, waive ``route-gaps``. ``verify`` checks the routes too.
  - fabric and opensm roles - QoS is checked after the restart that it needs, and gets a path where ``qos_policy_file`` is ``(null)``.
  - fabric and opensm roles - OpenSM 3.3.23 gives no path records once ``keep_pkey_indexes`` is off. That gives the
    warning ``loses-paths``, and turning it on again leaves a restart pending.
  - fabric and opensm roles - turning ``allow_both_pkeys`` on no longer fails over index 0, and ``sm_inactive`` needs a restart.
  - fabric role - the plan counts the ports that a start or a planned takeover changes.
