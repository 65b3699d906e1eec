---
- name: List the hosts' ports
  ansible.builtin.set_fact:
    guids: >-
      {{ lookup('ansible.builtin.file', lab_ports_file) | from_json
         | selectattr('kind', 'eq', 'host') | map(attribute='guid') | list }}

- name: Give half of them to each tenant
  ansible.builtin.set_fact:
    samples: "{{ (guids[:2] + guids[-2:]) | unique }}"
    opensm_partitions:
      - {pkey: 0x7fff, members: {limited: [ALL], full: [SELF]}}
      - {pkey: 0x10, name: blue, index0: true, ipoib: true, members: {full: "{{ guids[: half | int] }}"}}
      - {pkey: 0x20, name: green, index0: true, ipoib: true, members: {full: "{{ guids[half | int :] }}"}}
  vars:
    half: "{{ guids | length // 2 }}"

- name: Note OpenSM's process id
  ibfabric.core.opensm_info:
  register: before

- name: Show the tables before
  ansible.builtin.import_tasks: show-tables.yml
  vars:
    caption: Before, every port is a full member of the default partition (0xffff), and all can talk.

- name: Apply the partitions
  ansible.builtin.include_role:
    name: ibfabric.core.opensm

- name: Keep the outcome
  ansible.builtin.set_fact:
    first_run: "{{ opensm_result }}"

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

- name: Apply the same partitions again
  ansible.builtin.include_role:
    name: ibfabric.core.opensm

- name: Note OpenSM's process id again
  ibfabric.core.opensm_info:
  register: after

- name: Sum up
  ansible.builtin.assert:
    that:
      - first_run.ports_verified >= guids | length
      - after.daemons[0].pid == before.daemons[0].pid
      - opensm_result is not changed
    success_msg:
      - "{{ guids | length }} host ports partitioned; {{ first_run.ports_verified }} tables verified, switches included."
      - OpenSM is still process {{ after.daemons[0].pid }}.
      - The second run changed nothing.
