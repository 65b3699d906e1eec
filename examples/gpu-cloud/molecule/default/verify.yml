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
        - {from: "gpu001:mlx5_0", to: "gpu008:mlx5_1", talk: true}
        - {from: "gpu001:mlx5_0", to: "gpu009:mlx5_0", talk: false}
        - {from: "gpu013:mlx5_0", to: "stor1", talk: true}
      register: answer
      changed_when: false
      failed_when: ('PathRecord dump' in answer.stdout) != item.talk
