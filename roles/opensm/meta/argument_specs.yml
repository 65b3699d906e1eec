---
argument_specs:
  main:
    short_description: Install OpenSM, apply its options and partitions, and verify the ports
    description:
      - One task installs what is missing, and then writes the files, sends SIGHUP and reads the ports under one lock.
      - If OpenSM rejects a file or dies, the previous files return. If only some ports lag, the change stays.
      - The outcome is registered as C(opensm_result).
    options:
      opensm_options:
        description: Options for opensm.conf, as M(ibfabric.core.opensm_config) takes them. Others stay as they are.
        type: dict
        default: {}
      opensm_partitions:
        description: Partitions, as M(ibfabric.core.ib_partition) takes them.
        type: list
        elements: dict
      opensm_partitions_exclusive:
        description: Whether O(opensm_partitions) is the whole truth within O(opensm_managed_pkeys).
        type: bool
        default: false
      opensm_managed_pkeys:
        description: The keys that the role owns, as V(all) or as a list of keys and ranges like V(0x10-0xfff).
        type: raw
      opensm_qos:
        description:
          - The QoS policy and tables, as M(ibfabric.core.opensm_qos_policy) takes them, less its options for files
            and locks. The role replaces the policy file.
        type: dict
        version_added: 0.2.0
      opensm_node_names:
        description:
          - Names for OpenSM's log, by node GUID. The role replaces the node name map, which OpenSM reads at its start.
          - An empty dictionary turns the map off.
        type: dict
      opensm_root_guids:
        description:
          - The GUIDs of the root switches, for updn, ftree and their adaptive forms. The role replaces that file.
          - An empty list turns it off.
        type: list
        elements: raw
      opensm_preloaded_routes:
        description:
          - Forwarding tables for the routing engine V(file). The role replaces that file. An empty list turns it off.
          - They must be complete, since that engine gives no route that they leave out.
        type: list
        elements: dict
        options:
          switch:
            description: The switch's GUID.
            type: raw
            required: true
          routes:
            description: Its routes.
            type: list
            elements: dict
            required: true
            options:
              lid:
                description: The destination.
                type: int
                required: true
              port:
                description: The switch port that leads there.
                type: int
                required: true
              port_guid:
                description: The destination's port GUID. With it, the route follows that port to a new LID.
                type: raw
      opensm_port_guid:
        description: The local port. By default the running daemon's, or else the first connected InfiniBand port.
        type: raw
      opensm_priority:
        description: From V(0) to V(15). The manager with the highest priority is the master.
        type: int
      opensm_config_file:
        description:
          - The options file. By default the running daemon's, or else the distribution's.
          - On a host with one OpenSM for each subnet, give each a file of its own.
        type: path
      opensm_partitions_file:
        description: The partitions file. By default the one in use, or for a new options file one beside it.
        type: path
      opensm_manage_service:
        description: With V(false), someone else installs and starts OpenSM. The role then edits files and signals.
        type: bool
        default: true
      opensm_packaging:
        description: How the service is set up. With V(own_unit) the role writes a unit.
        type: str
        choices: [auto, debian, redhat, suse, nvidia, own_unit]
        default: auto
      opensm_packages:
        description: The packages to install. For NVIDIA's build, add its repository first.
        type: list
        elements: str
        default: [opensm, infiniband-diags]
      opensm_executable:
        description: The C(opensm) program, if it is not in the usual folders.
        type: path
      opensm_allow_restart:
        description: Restart OpenSM when a change needs it. Otherwise every run reports the restart as pending.
        type: bool
        default: false
      opensm_restart_command:
        description: A command, as a list of arguments, that restarts this OpenSM where the role does not manage its service.
        type: list
        elements: str
      opensm_backup:
        description: Keep a dated copy of each file that changes, in the hidden folder C(.ibfabric) beside it.
        type: bool
        default: true
      opensm_verify:
        description: Read the ports after a change. Without that, a file that OpenSM rejects goes unnoticed.
        type: bool
        default: true
      opensm_timeout:
        description: Seconds to wait for the ports' tables.
        type: int
        default: 120
