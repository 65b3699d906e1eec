---
- name: Look at the split switches, and go back
  hosts: ib_switches
  gather_facts: false
  tasks:
    - name: Read the split switch
      ibfabric.core.ib_switch_info:
      register: split

    - name: Unsplit, twice
      ibfabric.core.ib_port_split:
        ports: "{{ ports }}"
        state: unsplit
        save: true
      loop: [first, second]
      register: unsplitting

    - name: Read it again
      ibfabric.core.ib_switch_info:
      register: unsplit

    - name: Check the ports, the backup and the switch's own log
      ansible.builtin.assert:
        that:
          - split.split_ready
          - split.ports | selectattr('split') | length == count
          - unsplit.ports | selectattr('split') | length == 0
          - unsplitting.results | map(attribute='changed') | list == [true, false]
          - "'Running database' in lookup('ansible.builtin.file', folder ~ '/' ~ inventory_hostname ~ '.cfg')"
          - log | select('match', 'reset') | length == 1
          - log | select('search', ' force$') | length == 2 * count
          - log | select('search', 'configuration write') | length == 2
      vars:
        log: "{{ lookup('ansible.builtin.file', folder ~ '/' ~ inventory_hostname ~ '.log').splitlines() }}"
