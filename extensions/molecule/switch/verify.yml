---
# Molecule's idempotence step would cost one more start of Ansible.
- name: Split again
  ansible.builtin.import_playbook: converge.yml

- name: Go back
  hosts: ib_switches
  gather_facts: false
  tasks:
    - name: Unsplit, twice
      ibfabric.core.ib_port_split:
        ports: all
        state: unsplit
        allow_link_down: true
        save: true
      loop: [first, second]
      register: unsplitting

    - name: Check the results, the backup and the switch's own log
      ansible.builtin.assert:
        that:
          - switch_result is not changed
          - unsplitting.results | map(attribute='changed') | list == [true, false]
          - unsplitting.results[0].commands | length == count + 1
          - "'Running database' in lookup('ansible.builtin.file', folder ~ '/' ~ inventory_hostname ~ '.cfg')"
          - log | select('match', 'reset') | length == 1
          - log | select('search', ' force$') | length == 2 * count
          - log | select('search', 'configuration write') | length == 2
      vars:
        log: "{{ lookup('ansible.builtin.file', folder ~ '/' ~ inventory_hostname ~ '.log').splitlines() }}"
