---
- name: Each subnet has its own daemon, which restarts alone and only when allowed
  hosts: ib_subnet_managers
  gather_facts: false
  vars:
    unit: opensm@{{ port }}.service
    opensm_options: "{{ {'lmc': 1} if inventory_hostname == 'storage' else {} }}"
    opensm_priority: 9
  tasks:
    - name: Observe
      ansible.builtin.import_tasks: tasks/observe.yml

    - name: Check the partitions and the priority
      ansible.builtin.assert:
        that:
          - seen.table == {'compute':'0x7fff 0x8010', 'storage':'0x7fff 0x8020'}[inventory_hostname]
          - seen.priority == 'priority 9'

    - name: Ask twice for an option that needs a restart
      ansible.builtin.include_role:
        name: ibfabric.core.opensm
      loop: [first, again]

    - name: Check that the restart is pending
      ansible.builtin.assert:
        that: opensm_result is not changed and opensm_result.restart_pending == (inventory_hostname == 'storage')

    - name: Allow it
      ansible.builtin.include_role:
        name: ibfabric.core.opensm
      vars:
        opensm_allow_restart: true

    - name: Observe again
      ansible.builtin.import_tasks: tasks/observe.yml

    - name: Check that only the one daemon restarted
      ansible.builtin.assert:
        that:
          - (seen.process != earlier.process) == (inventory_hostname == 'storage')
          - seen.lmc == ('LMC:1' if inventory_hostname == 'storage' else 'LMC:0')
          - seen.table == earlier.table

    - name: Stop and start Debian's service, as a reboot does
      ansible.builtin.systemd_service:
        name: opensm
        state: "{{ item }}"
      loop: [stopped, started]
      register: service
      failed_when: service.status.UnitFileState != 'enabled'
      when: inventory_hostname == 'compute'

    - name: Check that both daemons are back on their own files
      ibfabric.core.opensm_sweep:
        config_file: "{{ opensm_result.config_file }}"
      register: sweep
      until: sweep is not failed
      retries: 30
      delay: 1

- name: The fabric role manages each of the host's subnets in a run of its own
  hosts: ib_subnet_managers
  gather_facts: false
  serial: 1
  vars:
    unit: opensm@{{ port }}.service
    opensm_port_guid: "{{ port }}"
    fabric_managers_group: subnet_{{ inventory_hostname }}
    fabric_dir: "{{ inventory_dir }}/{{ inventory_hostname }}-site"
    fabric_managed_pkeys: [0x60]
    fabric_partitions:
      - {pkey: 0x60, members: {full: "{{ 'node[0002-0003]' if inventory_hostname == 'compute' else 'node[0004-0005]' }}"}}
  tasks:
    - name: Give the alias its group
      ansible.builtin.group_by:
        key: "{{ fabric_managers_group }}"

    - name: Stop one of the daemons, which apply must then start
      ansible.builtin.systemd_service:
        name: "{{ unit }}"
        state: stopped
      when: inventory_hostname == 'compute'

    - name: Discover, apply and verify
      ansible.builtin.include_role:
        name: ibfabric.core.fabric
      loop: [discover, apply, verify]
      loop_control:
        loop_var: fabric_action

    - name: Observe
      ansible.builtin.import_tasks: tasks/observe.yml

    - name: Check that each subnet got its own members
      ansible.builtin.assert:
        that: seen.table == {'compute':'0x7fff 0x8010 0x8060', 'storage':'0x7fff 0x8020'}[inventory_hostname]

- name: A file that OpenSM rejects is undone, and a running daemon is adopted without a restart
  hosts: compute
  gather_facts: false
  vars:
    unit: opensm@{{ port }}.service
  tasks:
    - name: Stop the other subnet's daemon
      ansible.builtin.systemd_service:
        name: opensm@{{ hostvars.storage.port }}.service
        state: stopped

    - name: Expect a failure
      block:
        - name: Preload a route through a port that the switch does not have
          ansible.builtin.include_role:
            name: ibfabric.core.opensm
          vars:
            opensm_allow_restart: true
            opensm_options: {routing_engine: file}
            opensm_preloaded_routes: [{switch: "0x0002c90200b00000", routes: [{lid: 1, port: 99}]}]
      rescue:
        - name: Keep the failure
          ansible.builtin.set_fact:
            failure: "{{ opensm_result }}"

    - name: Check that the previous files are back and verified
      ansible.builtin.assert:
        that: failure.cause == 'rejected' and failure.rolled_back and failure.ports_verified > 8

    - name: Put the host back to how Debian's package runs it
      ansible.builtin.shell: |
        set -e
        systemctl stop opensm
        rm -r /etc/opensm/* /etc/opensm/.ibfabric /etc/systemd/system/opensm@*/10-ibfabric.conf
        echo PORTS=ALL >/etc/default/opensm
        systemctl daemon-reload
        systemctl start opensm
      changed_when: true

    - name: Wait until it has swept, and so answers for a GUID
      ansible.builtin.command:
        argv: ["{{ lab_run }}", smpquery, --Guid, pkeys, "0x0002c90300a00021"]
      delegate_to: localhost
      register: answer
      until: answer is not failed
      retries: 60
      delay: 1
      changed_when: false

    - name: Observe
      ansible.builtin.import_tasks: tasks/observe.yml

    - name: Adopt it
      ansible.builtin.include_role:
        name: ibfabric.core.opensm
      vars:
        opensm_allow_restart: true
        opensm_partitions: [{pkey: 0x30, members: {full: ["0x0002c90300a00021"]}}]

    - name: Observe again
      ansible.builtin.import_tasks: tasks/observe.yml

    - name: Check that the same process applied the partition
      ansible.builtin.assert:
        that:
          - seen.process == earlier.process
          - seen.table == '0xffff 0x8030'
          - not opensm_result.restart_pending

    - name: Move it to a unit of the role's own
      ansible.builtin.include_role:
        name: ibfabric.core.opensm
      vars:
        opensm_allow_restart: true
        opensm_packaging: own_unit
        opensm_port_guid: "{{ port }}"
        opensm_config_file: /etc/opensm/compute/opensm.conf

    - name: Observe the new unit
      ansible.builtin.import_tasks: tasks/observe.yml
      vars:
        unit: opensm-{{ port }}.service

    - name: Check that it took the partitions along
      ansible.builtin.assert:
        that: seen.process != earlier.process and seen.table == earlier.table

    - name: Retire that unit
      ansible.builtin.systemd_service:
        name: opensm-{{ port }}.service
        state: stopped
        enabled: false

    - name: Try stand-ins for the other packagings
      ansible.builtin.include_tasks: tasks/other-packaging.yml
      loop:
        - {name: redhat, unit: opensm.service, file: /etc/rdma/opensm.conf, pkey: "0x40", key: "0x8040"}
        - {name: nvidia, unit: opensmd.service, file: /etc/opensm/opensm.conf, pkey: "0x50", key: "0x8050"}
      loop_control:
        loop_var: packaging

- name: The plan covers the packages and the service
  hosts: compute
  gather_facts: false
  tasks:
    - name: Run test_service.py, which starts from a host without OpenSM
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, pytest, --quiet, --tb=short, "{{ playbook_dir }}/test_service.py"]
      delegate_to: localhost
      changed_when: true
