---
- name: Start OpenSM as that packaging does
  ansible.builtin.script: ../files/other-packaging {{ packaging.name }}
  changed_when: true

- name: Configure it
  ansible.builtin.include_role:
    name: ibfabric.core.opensm
  loop: [first, again]
  vars:
    opensm_priority: 4
    opensm_partitions: [{pkey: "{{ packaging.pkey }}", members: {full: ["0x0002c90300a00021"]}}]

- name: Observe
  ansible.builtin.include_tasks: observe.yml
  vars:
    unit: "{{ packaging.unit }}"

- name: Read the service's settings
  ansible.builtin.command: cat /etc/sysconfig/opensm
  register: settings
  changed_when: false

- name: Check the daemon, and that the second run changed nothing
  ansible.builtin.assert:
    that:
      - seen.table == '0xffff ' ~ packaging.key
      - seen.priority == 'priority 4'
      - opensm_result is not changed and not opensm_result.restart_pending
      - opensm_result.service.kind == packaging.name
      - opensm_result.config_file == packaging.file
      - "'SITE_SETTING=kept' in settings.stdout"
