---
- name: Judge by the fabric
  hosts: lab-sm1
  gather_facts: false
  tasks:
    - name: Read the tables
      ansible.builtin.command:
        argv: ["{{ lab_run }}", smpquery, --Guid, pkeys, "{{ item.port }}"]
      loop:
        - {port: "0x0002c90300a00021", table: ["0x8010", "0x7fff"]}
        - {port: "0x0002c90300a00031", table: ["0x8010", "0x7fff"]}
        - {port: "0x0002c90300a00041", table: ["0x7fff"]}
      register: answer
      changed_when: false
      failed_when: answer.stdout | regex_findall('0x(?!0000)[0-9a-f]{4}') != item.table

    - name: Make OpenSM write out its log
      ansible.builtin.include_role:
        name: ibfabric.core.opensm
      vars:
        opensm_options: {force_log_flush: true}

    - name: Check that it routes by the root file and knows the names
      ansible.builtin.assert:
        that:
          - "'updn tables configured' in lookup('ansible.builtin.file', folder ~ '/opensm.log')"
          - "'rack ' ~ '{' ~ '{ 7*7 }' ~ '}; <b>' in lookup('ansible.builtin.file', folder ~ '/opensm-subnet.lst')"
      vars:
        folder: "{{ opensm_config_file | dirname }}"
