ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: Partitions and OpenSM settings, planned from git and verified
        on the ports, and a lab to try them in.
    fragments:
    - first.yml
    modules:
    - description: Manage InfiniBand partitions in OpenSM's partitions.conf
      name: ib_partition
      namespace: ''
    - description: Read the partitions in OpenSM's partitions.conf
      name: ib_partition_info
      namespace: ''
    - description: Set options in OpenSM's opensm.conf
      name: opensm_config
      namespace: ''
    - description: List a host's RDMA ports and its running OpenSM daemons
      name: opensm_info
      namespace: ''
    - description: Make OpenSM apply its files, and prove it by reading the ports
      name: opensm_sweep
      namespace: ''
    plugins:
      filter:
      - description: Write a GUID in one spelling
        name: guid
        namespace: null
      lookup:
      - description: Turn host names into port GUIDs
        name: ports
        namespace: null
    release_date: '2026-12-25'
  0.2.0:
    changes:
      bugfixes:
      - A damaged record of one OpenSM under ``.ibfabric`` no longer fails every task
        on the host.
      - fabric role - ``discover`` keeps a switch's loopback plug, and writes a readable
        file when a dump has an unknown speed.
      - fabric role - a ``fabric_discover_hosts`` that names no group, and an empty
        value for a variable that needs one, are errors.
      - fabric role - a dump or topology file in which a port has two GUIDs, or two
        ports have one, is refused. So is a damaged row of ``ibnetdiscover -p``, which
        was dropped in silence.
      - fabric role - a name in single or curly quotes in a node name map is refused,
        where it was ignored.
      - fabric role - digits beside a range are part of the name, as in Slurm. ``node1[8-10]``
        is node18, node19 and node110. It used to select every host from node18 to
        node110.
      - fabric role - the ports are read with the M_Key that the running OpenSM gives
        out, also when it started without its options file.
      - lab role - links have the speeds of the topology, where all ran at SDR.
      - lab role - restarting one manager no longer leaves another waiting for ever
        for its answer.
      - opensm role - Debian's ``PORTS`` keeps its other ports after ``export``, before
        a semicolon and with CRLF line ends. A value that cannot be extended safely
        is refused.
      - opensm role - a run that ends before its write no longer loses the way back
        that an earlier interrupted run left.
      - opensm role - lines of the service's settings are no longer lost when the
        marker that ends the role's block is missing.
      - opensm role - ports that failed verification are verified again after OpenSM
        has been restarted. The next run used to report no change.
      - opensm_sweep - a sweep that needs a second signal no longer waits until its
        timeout while a link flaps.
      major_changes:
      - fabric playbooks - they also run on the groups ``ib_switches``, ``ib_ufm``
        and ``ib_observers``. If your inventory uses one of those names for something
        else, point ``fabric_switches_group``, ``fabric_ufm_group`` or ``fabric_observers_group``
        at a name that is not in use.
      minor_changes:
      - A task that waits long for a lock or a sweep says so in the host's log and
        in a warning. A lock's timeout names the process that holds it.
      - Files and counts beyond any real fabric are refused at once. See ``docs/limits.md``.
      - Large partitions files and topology files are read and edited several times
        faster.
      - Walking the fabric and reading P_Key tables keep several queries in flight
        and retry lost ones. libibnetdisc is no longer needed.
      - fabric role - ``apply`` only reads a manager that has nothing to change, unless
        it manages its service or routing files.
      - fabric role - ``verify`` reports a fall back from the requested routing engine.
      - fabric role - plans no longer slow down for host names with several numbers,
        such as ``r12n034``.
      - fabric role - the finding ``open-standby`` names a manager that would open
        the default partition if it took over.
      - fabric role - the new variables ``fabric_qos`` and ``fabric_route_around``
        are planned, applied and verified.
      - ib_partition, opensm role - editing the ``partitions.conf`` that UFM generates
        is refused.
      - ib_partition, opensm role - removing a partition that the QoS policy names
        is refused, as is any other change of partitions after which OpenSM would
        drop the policy.
      - lab role - each manager's folder has a ``stop`` script, which ends its OpenSM
        so that a standby takes over.
      - opensm role - a new install gets an empty ``hop_weights_file``, so that links
        can be drained without a restart.
      - opensm role - applying a change no longer works out the plan twice.
      - opensm role - the new variable ``opensm_qos`` applies a QoS policy and lane
        tables, and verifies paths and ports.
      - opensm_sweep - with the option ``qos`` on, it waits for the end of the sweep
        and verifies path records and the ports' SL-to-VL and arbitration tables.
      release_summary: Switches, UFM, QoS, routing around faults and a view of the
        live fabric, and faster plans and applies.
    fragments:
    - fabric.yml
    - faults.yml
    - lab-stop.yml
    - live-reads.yml
    - qos.yml
    - readers.yml
    modules:
    - description: Read the live InfiniBand fabric
      name: ib_fabric_info
      namespace: ''
    - description: Split and unsplit the ports of an MLNX\-OS InfiniBand switch
      name: ib_port_split
      namespace: ''
    - description: Take switches and links out of OpenSM's routing, and put them back
      name: ib_route_around
      namespace: ''
    - description: Read an MLNX\-OS InfiniBand switch
      name: ib_switch_info
      namespace: ''
    - description: Manage the partitions of an MLNX\-OS switch's subnet manager
      name: ib_switch_partition
      namespace: ''
    - description: Configure the subnet manager of an MLNX\-OS switch
      name: ib_switch_sm
      namespace: ''
    - description: Manage OpenSM's quality of service
      name: opensm_qos_policy
      namespace: ''
    - description: Manage InfiniBand partitions through NVIDIA UFM's REST API
      name: ufm_partition
      namespace: ''
    objects:
      role:
      - description: Apply an MLNX\-OS switch's port splits, subnet manager settings
          and partitions
        name: switch
        namespace: null
      - description: Apply partitions to NVIDIA UFM, through its REST API or its extension
          file
        name: ufm
        namespace: null
    plugins:
      connection:
      - description: Reach the command shell of an MLNX\-OS InfiniBand switch
        name: mlnx_os
        namespace: null
      inventory:
      - description: Hosts, their port GUIDs and their leaf switches, from a topology
          file
        name: topology
        namespace: null
    release_date: '2026-12-25'
  0.3.0:
    changes:
      breaking_changes:
      - After upgrading - install ``requirements.txt`` again on the controller. Switches
        need netmiko 4.8 or a later 4.x, and Excel cabling plans need openpyxl.
      - 'After upgrading - a site that 0.2.0 adopted lacks ``fabric_hold_quarantine:
        true`` and ``fabric_opensm_exclusive: true``, which ``adopt`` now writes. Without
        the first, the next ``apply`` lifts a quarantine given with ``-e``, as before.'
      - After upgrading - run ``discover`` and commit the result. The warning about
        too small an MTU needs the ports' MTUs in the topology file.
      - After upgrading - plan again before you apply with ``fabric_plan_digest``.
        Digests differ from those of 0.2.0.
      - Consent - a change of ``sm_key``, of an ``m_key`` that protects, or of whether
        it protects, stops and starts the standbys, so it needs ``-e fabric_allow=restart``
        if you have any. Managers can no longer be given different values of such
        a key, so set it in ``fabric_opensm``.
      - Consent - new node names, and the first root GUIDs or preloaded routes, need
        ``-e fabric_allow=restart``, and OpenSM then restarts. They used to be written
        and left pending.
      - Now fails - ``apply`` and ``verify``, if a flag on OpenSM's command line contradicts
        git (``overridden-option``). Restart OpenSM without the flag, or change git.
      - Now fails - ``apply`` and ``verify``, if a switch or UFM is master and none
        of the listed observers can be reached. Bring one back, or list another in
        ``ib_observers``.
      - Now fails - ``apply`` and ``verify``, if no variable asks for anything. Check
        that ``group_vars`` is beside the inventory, or add ``nothing-declared`` to
        ``fabric_waive``.
      - Now fails - ``discover``, if an entry of ``fabric_discover_accept`` matches
        no port. Correct or remove it.
      - Now fails - ``plan``, if it would change the table of a host that has a link
        and does not answer, and ``apply`` refuses before it writes. Reboot the host,
        or add ``-e fabric_allow=silent_port:HOSTS``.
      - Now fails - ``plan``, on what ``apply`` would refuse, such as a fabric without
        a master or ``opensm_partitions`` on a manager. Start OpenSM, or move the
        partitions to ``fabric_partitions``.
      - Now fails - ``verify``, if a host has no route, or if packages, the service,
        node names, root GUIDs or preloaded routes differ from git. For the first,
        run ``health``. For the others, run ``apply``.
      - Now fails - a ``connect`` rule between ports that no cables and switches join.
        Run ``discover`` if the topology lacks cables, or narrow the rule.
      - Now fails - a ``fabric_quarantine`` or ``fabric_also_quarantine`` that has
        only ``!`` entries. A ``!`` used to release ports of the other list. Take
        the host out of the list that names it.
      - Now fails - a change after which OpenSM cannot route, or hosts lose their
        routes to each other. The change is taken back. If such gaps are meant, as
        under ``updn``, waive ``route-gaps``.
      - 'Now fails - a host name that fits several hosts, even with ``fabric_missing_hosts:
        warn``. Write it with its domain. A name that was left out for lack of its
        domain now counts if it fits one host, so read the plan.'
      - Now fails - a run with hosts behind a switch that the master cannot see. They
        used to count as off. Mend the switch, or waive ``missing-switch`` for a rack
        that is off on purpose.
      - Now fails - a site with ``isolate`` rules, if a host's keys fill its switch
        port's table, where OpenSM turns enforcement off (``too-many-keys-for-switch``).
        Keep the port to the number of partitions in the message, usually 31. ``apply``
        also fails there if a switch port still does not enforce after a sweep.
      - Now fails - a topology file that repeats a key within an entry, or has a YAML
        alias of nested data. Remove the repetition, or write the data out.
      - Now fails - an ``isolate`` rule, if a virtual port could join its sets through
        ``ALL_VCAS`` or a GUID that the topology lacks. Remove the GUIDs of hosts
        that are gone, and waive ``virtual-port:GUID`` for one that no tenant controls.
        A rule can no longer name ``ALL_VCAS``, so name the hosts.
      - Your playbooks - ``ib_route_around`` returns the ports without routes in ``unreachable_ports``.
        Read that instead of ``unreachable``, which made Ansible take the manager
        for unreachable.
      - 'Your playbooks - the role ``opensm`` no longer flushes the play''s handlers.
        If you relied on that, add ``meta: flush_handlers``.'
      - Your playbooks - the switch modules use Ansible's persistent connection, and
        do not take ``async``. If Ansible reports ``AF_UNIX path too long``, set ``ANSIBLE_PERSISTENT_CONTROL_PATH_DIR``
        to a short folder.
      bugfixes:
      - Adopting - ``adopt`` takes flags on OpenSM's command line as options, and
        accepts ``fdr10 255``, a build's own defaults and numbers of sixteen decimal
        digits.
      - Files - no playbook writes its output over an input, such as ``fabric_baseline``.
        A ``lab_topology`` among the lab's own files is refused, where rebuilding
        the lab deleted it.
      - Hung hosts - a host that has a link and does not answer no longer fails a
        change that leaves its table alone, and a standby whose adapter hangs no longer
        holds up the master's change.
      - Keys - a new ``m_key`` in the options file is no longer sent to ports that
        still have the old one.
      - Missed sweeps - ``ib_partition``, ``opensm_config`` and ``opensm_qos_policy``
        report a change while the running OpenSM has not loaded the file, so a play
        whose handler did not run converges on its next run. ``ib_route_around`` makes
        a sweep that an earlier run missed.
      - NVIDIA's OpenSM - a change of partitions waits for no heavy sweep, ``ar_updn``
        counts as the default engine, a master's raised priority is taken into account,
        and ``osm_crashd`` is not taken for a daemon.
      - 'Options - turning ``allow_both_pkeys`` on keeps the default key in slot 0.
        A restart no longer loses the path in ``-P``. ``keep_pkey_indexes: false``
        gets the warning ``loses-paths``, since OpenSM 3.3.23 then gives no path records
        until you turn it on again and restart.'
      - Partitions - an edit no longer changes the membership or index 0 of a port
        that it does not name, and keeps each comment with its member.
      - Plans - ports that are on the fabric but not in the topology count in keywords,
        rules, quarantines and ``mass_change``. A run that its first plan refuses
        installs no packages.
      - Reading the fabric - a local device that has IsSMDisabled, is a virtual function
        or leads to an NVSwitch is no longer chosen. At most two queries are in flight
        to one device, so that slow switches are not overrun.
      - Service - OpenSM starts at boot if Debian's ``PORTS`` line has ``export``
        or a comment, or if ``opensmd`` names no runlevel. An ``opensmd`` that stops
        OpenSM by name is not run while another subnet's daemon runs on the host.
      - Standbys - ``apply`` and ``verify`` no longer pass without exactly one master,
        or if a manager dies during the run. A run that finds the master changed since
        its plan returns the standbys to their previous files.
      - Topology - dumps in terminal logs are read despite lost tabs, a pager or wrapped
        lines. The node name map is read as infiniband-diags reads it, so a GUID's
        first line counts.
      - UFM - switches, routers and managers are predicted and kept as full members
        of a limited default partition.
      - With ansible-core 2.22, the values of ordinary options are no longer cut out
        of GUIDs, diffs and the recap.
      major_changes:
      - Cabling - the playbook ``health`` finds missing, miscabled, unplanned, slow
        and failing links, and also writes Prometheus metrics. It compares the fabric
        or a saved dump with the topology file, or with NDT, CSV or Excel plans in
        ``fabric_cabling``, by which ``discover`` also names adapters. See ``docs/health.md``.
      - Changing the fabric - the plan now includes packages, the service, node names,
        root GUIDs and preloaded routes. ``apply``, ``verify`` and ``rehearse`` end
        with a verdict, also in ``verdict.json``, that says what was proved and what
        was not. With ``fabric_opensm_exclusive``, an option that you delete from
        git returns to its default. See ``docs/fabric.md``.
      - Checking your hardware - the playbook ``selfcheck`` compares what the collection
        reads from your fabric with what infiniband-diags reads. It needs only an
        inventory. See ``docs/selfcheck.md``.
      - Incidents - with ``fabric_hold_quarantine``, a quarantine given with ``-e``
        holds until ``fabric_lift_quarantine`` names it. ``link_down`` needs no answer
        from the host. The playbook ``history`` lists what ``apply`` has changed or
        tried, when, and by whom. See ``docs/guides/quarantine.md`` and ``docs/history.md``.
      - Pipelines - the playbook ``review`` plans a branch against its base, with
        no host and no Vault password. ``fabric_require_digest`` makes ``apply`` refuse
        a change without a plan's digest. The example sites have workflows for GitHub
        Actions and GitLab CI, and four ``twin_*`` playbooks make a site's Molecule
        scenario. See ``docs/guides/automating.md``.
      - 'Security - ``fabric_security_profile: tenants`` sets what OpenSM offers against
        a tenant''s root user, and the playbook ``audit`` checks whether a tenant
        can get around its partitions. ``apply`` changes ``m_key``, ``sm_key`` and
        the protection level on a fabric with standbys. See ``docs/guides/hardening.md``.'
      - Supporting users - the playbook ``explain`` says whether two hosts can talk,
        and why not. It and the lookup ``host_settings`` give a host's settings for
        NCCL, UCX and IPoIB. The playbook ``export`` writes Slurm's ``topology.conf``
        and ``topology.yaml``. See ``docs/explain.md`` and ``docs/slurm.md``.
      minor_changes:
      - Documentation - the guides lead from a first try on ``examples/practice``
        to automation. ``docs/troubleshooting.md`` says what to do about each finding
        and each kind of drift.
      - Findings - ``fabric_waive`` also takes one text with commas, as ``-e`` gives
        it.
      - Host names - they match with or without their domain. The inventory plugin
        does the same with ``match_hosts``.
      - Lab - ``lab_strict`` checks M_Keys, times packets out, and gives devices real
        table sizes. ``lab_switches`` starts emulated MLNX-OS switches.
      - Modules - ``module_defaults`` takes ``group/ibfabric.core.opensm`` and ``group/ibfabric.core.switch``.
        ``opensm_config`` is in neither, since it takes the options file as ``path``.
        ``opensm_sweep`` returns ``silent_ports``, and ``opensm_info`` returns ``bound_port_guid``
        and ``is_sm_disabled``.
      - Platforms - the role ``opensm`` knows SUSE's packaging, and installs on RHEL
        8 with ansible-core 2.17 and later. An XDR port is read as one port with four
        planes, and ports are read with their own keys under NVIDIA's ``m_key_per_port``.
        ``docs/evidence.md`` says what each of these rests on.
      - Rehearsing - the twin is a strict lab, and also gets options, root GUIDs,
        preloaded routes, QoS, drains and the switches' changes. So ``rehearse`` now
        fails on what a switch would refuse.
      - Speed - ``docs/benchmarks.md`` now gives figures for the roles' defaults, on
        a large and a small fabric, over SSH, and for every playbook at ten times the
        size.
      - Warnings - new ones tell of misspelt variables, unknown options, P_Keys without
        ``0x``, options that git does not name, partners that differ at index 0, members
        with too small an MTU, a quarantine that leaves hosts in reach, and files that no running OpenSM reads.
      release_summary: The plan now covers all that ``apply`` does, and ``apply``
        and ``verify`` end with a verdict on what they read back. New playbooks check
        cables and isolation, explain why two hosts cannot talk, show a pull request's
        plan, and list who changed what. Some runs that 0.2.0 wrongly let pass now
        stop, so read the porting guide below, and run ``plan`` and ``verify`` before
        your next change. The collection has still never met hardware, so run the
        new ``selfcheck`` first.
      security_fixes:
      - Accepting a host in ``fabric_discover_accept`` no longer gives it a port that
        is known as another host's. Such a move, and so the renaming of a host, needs
        the port's GUID or both hosts' names.
      - The error for an unknown option no longer shows a key that was typed into
        its name, as in ``m_key:0x1234``.
      - With ``isolate`` rules, the warning ``default-management-key`` stays until
        ``m_key_protection_level`` is 2 or more. At level 0 any host can read the
        M_Key from a port.
    fragments:
    - 0.3.0.yml
    plugins:
      lookup:
      - description: What NCCL, UCX and IPoIB need on a host to use a partition
        name: host_settings
        namespace: null
    release_date: '2026-12-31'
