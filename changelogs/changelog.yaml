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
