---
argument_specs:
  main:
    short_description: Plan, apply and verify a fabric that is described in git
    description:
      - Run it on all subnet managers, switches and observers of one subnet, or use the playbooks of the same names as O(fabric_action).
      - It checks the variables itself, against C(files/fabric.schema.json), and registers C(fabric_result).
      - Each manager can also have the variables of the role C(ibfabric.core.opensm), except for its partitions and QoS.
    options:
      fabric_action:
        description: What to do. The playbook of the same name sets it.
        type: str
        choices: [selfcheck, discover, adopt, validate, export, plan, rehearse, apply, verify, audit, health, explain, history]
        default: plan
      fabric_managers_group:
        description: The inventory group of this subnet's managers. For the playbooks, give it with C(-e).
        type: str
        default: ib_subnet_managers
      fabric_switches_group:
        description: The group of this subnet's managed switches, which get the role C(switch). Give it with C(-e).
        type: str
        default: ib_switches
      fabric_ufm_group:
        description: The group of this subnet's UFM servers, which get the role C(ufm). Give it with C(-e).
        type: str
        default: ib_ufm
      fabric_observers_group:
        description: The group of hosts that read the ports when a switch or UFM is master. Give it with C(-e).
        type: str
        default: ib_observers
      fabric_dir:
        description: The base of the relative paths below. By default the inventory's folder.
        type: path
      fabric_topology:
        description: The topology file that C(discover) writes, or the saved output of C(ibnetdiscover).
        type: path
        default: topology.yml
      fabric_opensm:
        description: Options for all managers, as M(ibfabric.core.opensm_config) takes them. A manager's C(opensm_options) win.
        type: raw # Before ansible-core 2.19, a null from an expression is an empty string, which is no dict.
      fabric_security_profile:
        description:
          - With V(tenants), each manager gets what its OpenSM offers against a tenant's root user, and closes the files that hold keys.
          - That needs C(m_key), C(sm_key) and C(sa_key) in O(fabric_opensm), whose values win over the profile's.
        type: str
        choices: [none, tenants]
        default: none
        version_added: 0.3.0
      fabric_opensm_exclusive:
        description:
          - Whether options that git does not name return to the build's defaults.
          - A manager's own paths, port and priority stay, and leaving a key out never clears it.
        type: bool
        default: false
        version_added: 0.3.0
      fabric_managed_pkeys:
        description: The keys that git owns, as V(all) or a list of keys and ranges. Required with O(fabric_partitions).
        type: list
        elements: raw
      fabric_partitions:
        description: All partitions within O(fabric_managed_pkeys), with selectors as members. Unset, they are left alone.
        type: list
      fabric_rules:
        description: Rules that every plan must keep, each with C(isolate) or C(connect).
        type: list
      fabric_qos:
        description: The QoS policy, as M(ibfabric.core.opensm_qos_policy) takes it, with selectors as ports.
        type: raw # Before ansible-core 2.19, a null from an expression is an empty string, which is no dict.
      fabric_route_around:
        description: All switches and links that are out of routing. Unset, routing is left alone.
        type: list
        elements: raw
      fabric_quarantine:
        description: Selectors of ports to take out of every partition, whatever else is said.
        type: list
        elements: raw
      fabric_also_quarantine:
        description: >-
          More ports to quarantine, for one run unless O(fabric_hold_quarantine) is set. Giving O(fabric_quarantine)
          with C(-e) would replace the committed list.
        type: list
        elements: raw
      fabric_hold_quarantine:
        description: >-
          Whether a quarantine given with C(-e) is recorded on the managers, and holds until O(fabric_lift_quarantine)
          names it.
        type: bool
        default: false
        version_added: 0.3.0
      fabric_lift_quarantine:
        description: Selectors of held ports to let back in. The links that their quarantine took down are enabled.
        type: raw
        version_added: 0.3.0
      fabric_commit:
        description: The commit that the history records. Unset means the HEAD of the checkout in O(fabric_dir).
        type: str
        version_added: 0.3.0
      fabric_missing_hosts:
        description: With V(warn), a name that the topology does not have is left out.
        type: str
        default: error
      fabric_waive:
        description: Findings to accept, as C(id) or C(id:subject), and problems of C(health) by kind or name.
        type: list
        elements: str
      fabric_baseline:
        description: A partitions.conf for C(validate) and C(rehearse) to start from.
        type: path
      fabric_inventory:
        description: For C(review) and the Molecule scenario, which read the inventory by themselves, its path or a list of paths.
        type: raw
        default: hosts.yml
        version_added: 0.3.0
      fabric_base:
        description: The branch or commit that C(review) plans against. Without it, C(review) only validates.
        type: str
        version_added: 0.3.0
      fabric_twin_paths:
        description: What the Molecule scenario asks OpenSM. Each entry has the selectors C(from) and C(to), and whether they C(talk).
        type: list
        elements: dict
        version_added: 0.3.0
      fabric_output_dir:
        description: Where the plan's files go.
        type: path
        default: .plan
      fabric_allow:
        description: Consent for this run, such as V(restart,mass_change).
        type: list
        elements: str
      fabric_max_change_percent:
        description: Changing the tables of a larger share of ports needs the consent V(mass_change).
        type: float
        default: 25
      fabric_plan_digest:
        description: The only plan that C(apply) may carry out.
        type: str
      fabric_require_digest:
        description: Whether C(apply) refuses a change without O(fabric_plan_digest). A quarantine alone needs none.
        type: bool
        default: false
        version_added: 0.3.0
      fabric_from:
        description: Selectors of the hosts or ports that C(explain) and C(history) are asked about.
        type: raw
        version_added: 0.3.0
      fabric_to:
        description: Selectors of those that O(fabric_from) should reach. Without it, C(explain) shows what these hosts have.
        type: raw
        version_added: 0.3.0
      fabric_export_hosts:
        description: Selectors of the hosts or ports that C(export) puts in Slurm's topology. Unset means all named ones.
        type: raw
        version_added: 0.3.0
      fabric_export_devices:
        description: The devices that place a host in Slurm's topology, such as V(mlx5_[0-3]) or V(ibp*). Unset means all.
        type: raw
        version_added: 0.3.0
      fabric_verify_cabling:
        description: Whether C(verify) also fails on what C(health) finds.
        type: bool
        default: false
        version_added: 0.3.0
      fabric_health_thresholds:
        description: By a counter's name in C(perfquery), how much it may grow between two runs of C(health). Null turns it off.
        type: dict
        version_added: 0.3.0
      fabric_health_metrics:
        description: The C(.prom) file or the folder for the metrics of C(health), such as node_exporter's. By default O(fabric_output_dir).
        type: path
        version_added: 0.3.0
      fabric_adopt_dir:
        description: Where C(adopt) puts its C(group_vars) and C(host_vars).
        type: path
        default: .
      fabric_discover_from:
        description: The saved output of C(ibnetdiscover), for C(discover) and C(health) to read in place of the fabric.
        type: path
      fabric_discover_accept:
        description:
          - Hosts or port GUIDs whose new names C(discover) may take. One that matches no port is an error.
          - A port moves to another host only by its GUID, or by both hosts' names.
        type: list
        elements: raw
      fabric_discover_prune:
        description: V(true) drops everything that is off from the topology. Selectors drop only those.
        type: raw
        default: false
      fabric_discover_hosts:
        description: A group whose hosts the playbook C(discover) asks for their ports. Give it with C(-e).
        type: str
      fabric_cabling:
        version_added: 0.3.0
        description:
          - Cabling plans as NDT, CSV or Excel's xlsx, which needs openpyxl on the controller. A path, or a list of them.
          - C(health) compares the fabric with them instead of the topology file.
          - C(discover) names adapters that have factory descriptions by them.
        type: raw
      fabric_node_name_map:
        description: A node name map, which names ports for C(discover).
        type: path
