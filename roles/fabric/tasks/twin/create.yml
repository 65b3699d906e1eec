---
- name: Read the site
  ibfabric.core.internal_fabric:
    step: describe_twin
  register: __fabric_twin

- name: Start the simulator and the managers
  ansible.builtin.import_role:
    name: ibfabric.core.lab
  vars:
    lab_name: twin
    lab_group: twin
    lab_strict: true
    lab_add_hosts: false
    lab_topology: "{{ __fabric_twin.topology }}"
    lab_managers: "{{ __fabric_twin.managers }}"
    lab_opensm_options: "{{ __fabric_twin.options }}"
    lab_start_managers: "{{ __fabric_twin.start_managers }}"
    lab_switches: "{{ __fabric_twin.switches }}"
    lab_partitions_conf: "{{ __fabric_twin.partitions }}"
