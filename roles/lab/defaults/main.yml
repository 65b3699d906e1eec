---
# meta/argument_specs.yml describes these.
lab_state: present
lab_name: lab
lab_dir: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') or '~/.cache/ibfabric' }}/{{ lab_name }}"
lab_topology: null
lab_hosts: 8
lab_strict: false
lab_agent_latency: 0
lab_managers: 1
lab_start_managers: true
lab_group: ib_subnet_managers
lab_opensm_options: {}
lab_partitions_conf: null
lab_switches: []
lab_add_hosts: true
lab_timeout: 600
