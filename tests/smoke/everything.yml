---
- name: Apply the fabric in git, with its switch
  ansible.builtin.import_playbook: ibfabric.core.apply

- name: Use the modules on the subnet manager
  hosts: ib_subnet_managers
  gather_facts: false
  tasks:
    - name: Add a key of another owner
      ibfabric.core.ib_partition:
        pkey: 0x1000
        members:
          full: "{{ query('ibfabric.core.ports', 'node0001') + hostvars.node0002.ib_port_guids }}"

    - name: Give it a service level
      ibfabric.core.opensm_qos_policy:
        protocols: [{protocol: any, pkeys: [0x1000], sl: 2}]

    - name: Set an option
      ibfabric.core.opensm_config:
        options: {sweep_interval: 21}

    - name: Sweep
      ibfabric.core.opensm_sweep:

    - name: Read the fabric
      ibfabric.core.ib_fabric_info:
        gather_subset: [partitions, multicast_groups, linear_forwarding]
      register: seen
      failed_when: seen.partitions | length != 4

    - name: Give UFM a partition
      ibfabric.core.ufm_partition:
        url: "{{ ufm.url }}"
        token: "{{ ufm.token }}"
        ca_path: "{{ ufm.ca_path }}"
        pkey: 0x30
        members:
          full: "{{ hostvars.node0002.ib_port_guids }}"

- name: Use a module and an action on the switch
  hosts: ib_switches
  gather_facts: false
  tasks:
    - name: Split one more port
      ibfabric.core.ib_port_split:
        ports: 1/3

    - name: Read the switch
      ibfabric.core.ib_switch_info:
      register: seen
      failed_when: seen.ports | selectattr('split') | length != 3
