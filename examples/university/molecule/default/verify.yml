---
- name: Verify
  ansible.builtin.import_playbook: ibfabric.core.verify

- name: Ask OpenSM itself who has a path to whom
  hosts: ib-sm1
  gather_facts: false
  tasks:
    - name: Query a path record
      ansible.builtin.command:
        argv: ["{{ lab_run }}", saquery, -p, --sgid-to-dgid, "{{ gids | join('-') }}"]
      vars:
        gids: >-
          {{ (query('ibfabric.core.ports', item.from) + query('ibfabric.core.ports', item.to))
             | map('replace', '0x', '') | map('regex_replace', '(?=(....)+$)', ':') | map('regex_replace', '^', 'fe80:') }}
      loop:
        - {from: "cpu01", to: "cpu16", talk: true}
        - {from: "cpu01", to: "med1", talk: false}
        - {from: "med1", to: "stor2", talk: true}
      register: answer
      changed_when: false
      failed_when: ('PathRecord dump' in answer.stdout) != item.talk
