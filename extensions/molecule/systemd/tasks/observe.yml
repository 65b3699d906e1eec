---
# Sets `seen` from systemd and from the fabric, and keeps the one before as `earlier`.
- name: Ask systemd for the unit's process
  ansible.builtin.command: systemctl status --lines 0 {{ unit }}
  register: process
  changed_when: false

- name: Ask the fabric
  ansible.builtin.command:
    argv: ["{{ lab_run }}", sh, -c, "smpquery --Guid pkeys 0x0002c90300a00021 && sminfo && smpquery -D portinfo 0"]
  delegate_to: localhost
  register: fabric
  changed_when: false

- name: Note what was seen
  ansible.builtin.set_fact:
    earlier: "{{ seen | default({}) }}"
    seen:
      process: "{{ process.stdout | regex_findall('([0-9]+) (?:/usr/sbin/)?opensm ') | last }}"
      table: "{{ fabric.stdout.split('sminfo')[0] | regex_findall('0x(?!0000)[0-9a-f]{4}') | join(' ') }}"
      priority: "{{ fabric.stdout | regex_search('priority [0-9]+') }}"
      lmc: "{{ fabric.stdout | regex_search('LMC:[.]+[0-9]') | replace('.', '') }}"
