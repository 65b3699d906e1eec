---
argument_specs:
  main:
    short_description: Run real OpenSM on a simulated InfiniBand fabric
    description:
      - Starts ibsim and one or several OpenSMs, writes an inventory for them, and registers C(lab_result).
      - Run it on C(localhost). It needs the packages opensm, ibsim-utils and infiniband-diags, but not root.
      - A lab that already runs as described is left alone. One that differs is replaced.
    options:
      lab_state:
        description: V(absent) ends the lab's processes and removes its files.
        type: str
        choices: [present, absent]
        default: present
      lab_name:
        description: The managers are the hosts C(NAME-sm1), C(NAME-sm2) and so on.
        type: str
        default: lab
      lab_dir:
        description:
          - The lab's folder. Labs in different folders run side by side.
          - By default it is named after the lab, in Molecule's ephemeral folder or else in C(~/.cache/ibfabric).
        type: path
      lab_topology:
        description: A topology file, or the saved output of C(ibnetdiscover). Its port GUIDs are kept.
        type: path
      lab_hosts:
        description: Without O(lab_topology), the number of hosts in a generated fat tree, up to 44,000.
        type: int
        default: 8
      lab_strict:
        description:
          - Check M_Keys, time packets out, and give devices the table sizes and enforcement bits of real ones.
          - Turn it on in new scenarios. It is off by default because a playbook that passes without it may fail with it.
        type: bool
        default: false
        version_added: 0.3.0
      lab_agent_latency:
        description: With O(lab_strict), the milliseconds that a device takes for each management packet.
        type: int
        default: 0
        version_added: 0.3.0
      lab_managers:
        description: How many subnet managers to start, up to four, or a list of their port GUIDs. The first is the master.
        type: raw
        default: 1
      lab_start_managers:
        description: With V(false) only the fabric runs, for tests that start OpenSM themselves.
        type: bool
        default: true
      lab_group:
        description: The managers' inventory group.
        type: str
        default: ib_subnet_managers
      lab_opensm_options:
        description: Options that the managers start with, as M(ibfabric.core.opensm_config) takes them.
        type: dict
        default: {}
      lab_partitions_conf:
        description: The text of a partitions.conf that the managers start with. It is not checked.
        type: str
      lab_switches:
        description:
          - The topology's switches that get an emulated MLNX-OS command line, as V(all) or as a list.
          - An entry is a name, or a mapping with C(name) and any of C(guid), C(model) and C(split_ready).
          - They listen on loopback, and are in the group C(ib_switches). The controller needs netmiko.
          - The emulator was built from NVIDIA's manual and from published captures, and never compared with a switch.
        type: raw
        default: []
        version_added: 0.3.0
      lab_add_hosts:
        description: Also add the managers and the switches to the inventory of the running playbook.
        type: bool
        default: true
      lab_timeout:
        description: Seconds to wait for each process to come up.
        type: int
        default: 600
