---
minor_changes:
  - ib_partition, opensm_config, opensm_qos_policy - warn when no running OpenSM reads the file, with the path that it
    does read.
  - ib_partition, ib_route_around - warn when OpenSM will read another file after its next start.
bugfixes:
  - ib_partition, opensm_config, opensm_qos_policy - report a change while the running OpenSM has not loaded the file,
    so a play whose handler did not run converges on its next run. Until now it reported no change, and the fabric
    stayed as it was.
  - ib_partition and the roles - an edit no longer changes the membership or index 0 of a port that it does not name.
    Adding a member could move ``SELF`` behind the manager's own GUID, and a quarantine could cost the manager its
    ``indx0``.
  - ib_partition - also guards the QoS policy that OpenSM will read after a pending restart, and warns when it cannot
    read the options file to find a policy.
  - ib_route_around - sweeps when an earlier run wrote the weights and ended before its sweep.
  - opensm_config - warns on every run, not only the first, when ``partition_config_file`` names a missing file, and
    also when OpenSM would reject that file.
  - opensm_sweep - the sweep stays owed after a failure of QoS. Check mode warns when the daemon does not answer or is
    still discovering, where it only returned no mismatches.
