---
minor_changes:
  - opensm role - ``opensm_packaging`` takes ``suse``, and finds it by itself. Its files are in ``/etc/opensm``.
  - opensm role - packages are installed on RHEL 8 with ansible-core 2.17 and later.
  - opensm_info - returns ``bound_port_guid`` for each daemon, and ``is_sm_disabled`` for each local port.
bugfixes:
  - A local device that has IsSMDisabled, is a virtual function or leads to an NVSwitch is no longer chosen, and the
    fabric's playbooks prefer a port that the topology has. On XDR, each of a port's two devices gets its own packets.
  - With NVIDIA's OpenSM, a change of partitions waits for no heavy sweep, ``ar_updn`` counts as the default engine, a
    master's raised priority is taken into account, and ``osm_crashd`` is not taken for a daemon.
  - opensm role - an ``opensmd`` whose init script names no runlevel starts at boot, and no longer fails the run.
  - ib_partition, opensm role - a port can be made limited under ``ALL=full`` when ``opensm.conf`` has no ``guid``.
  - fabric role - turning ``allow_both_pkeys`` on keeps the default key in slot 0, and the plan counts no change for that.
  - fabric role - ``adopt`` takes ``fdr10 255``, a build's own defaults, and numbers that have sixteen decimal digits.
