---
- name: Discover the fabric
  ansible.builtin.include_role:
    name: ibfabric.core.fabric
  vars:
    fabric_action: discover

- name: List the hosts
  ansible.builtin.set_fact:
    guids: "{{ ports | map(attribute='guid') | list }}"
    # Ports with factory descriptions have no names, and go by their GUIDs.
    names: "{{ ports | map(attribute='guid') | list if fabric_result.unnamed else topology.hosts | list }}"
  vars:
    topology: "{{ lookup('ansible.builtin.file', fabric_dir ~ '/topology.yml') | from_yaml }}"
    ports: >-
      {{ lookup('ansible.builtin.file', lab_ports_file) | from_json
         | selectattr('kind', 'eq', 'host') | rejectattr('is_manager') }}

- name: Give half of them to each tenant
  ansible.builtin.set_fact:
    samples: "{{ (guids[:2] + guids[-2:]) | unique }}"
    fabric_managed_pkeys: all
    fabric_partitions:
      - {pkey: 0x7fff, ipoib: true, members: {limited: [ALL], full: [SELF]}}
      - {pkey: 0x10, name: blue, index0: true, ipoib: true, members: {full: "{{ blue }}"}}
      - {pkey: 0x20, name: green, index0: true, ipoib: true, members: {full: "{{ green }}"}}
    fabric_rules:
      - {name: tenants never meet, isolate: ["{{ blue }}", "{{ green }}"]}
    fabric_waive: [default-management-key]
  vars:
    half: "{{ (names | length + 1) // 2 }}"
    blue: "{{ names[: half | int] + ['!' ~ opensm_port_guid] }}"
    green: "{{ names[half | int :] + ['!' ~ opensm_port_guid] }}"

- name: Note OpenSM's process id
  ibfabric.core.opensm_info:
  register: before

- name: Show the tables before
  ansible.builtin.import_tasks: show-tables.yml
  vars:
    caption: Before, every port is a full member of the default partition (0xffff), and all can talk.

- name: Plan, rehearse, apply and verify
  ansible.builtin.include_role:
    name: ibfabric.core.fabric
  loop: [plan, rehearse, apply, verify]
  loop_control:
    loop_var: fabric_action
  vars:
    fabric_allow: mass_change

- name: Keep the outcome
  ansible.builtin.set_fact:
    verified: "{{ fabric_result.ports_verified }}"

- name: Show the tables after
  ansible.builtin.import_tasks: show-tables.yml
  vars:
    caption: After, blue has 0x8010 and green 0x8020. Limited members of the default (0x7fff) reach only the manager.

- name: Try a typo that would make OpenSM drop all isolation
  ibfabric.core.ib_partition:
    pkey: 0x10
    members_mode: add
    members: {full: [node01]}
  register: typo
  failed_when: typo.msg is not defined

- name: Show the refusal
  ansible.builtin.debug:
    msg: "Refused: {{ typo.msg }}"

- name: Apply again
  ansible.builtin.include_role:
    name: ibfabric.core.fabric
  vars:
    fabric_action: apply

- name: Note OpenSM's process id again
  ibfabric.core.opensm_info:
  register: after

- name: Sum up
  ansible.builtin.assert:
    that:
      - verified | int > guids | length
      - after.daemons[0].pid == before.daemons[0].pid
      - opensm_result is not changed
    success_msg:
      - "{{ guids | length + 1 }} host ports partitioned; {{ verified }} tables verified, switches included."
      - OpenSM is still process {{ after.daemons[0].pid }}.
      - The second run changed nothing.
      - The plan, with its picture, is {{ fabric_dir }}/{{ fabric_output_dir }}/plan.html.
