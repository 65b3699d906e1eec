---
- name: Read some ports with infiniband-diags
  ansible.builtin.command:
    argv: ["{{ lab_run }}", smpquery, --Guid, pkeys, "{{ item }}"]
  loop: "{{ samples }}"
  register: queries
  changed_when: false

- name: Show their P_Key tables
  ansible.builtin.debug:
    msg: |
      {{ caption }}
      {% for query in queries.results %}
        port {{ query.item }}:  {{ query.stdout | regex_findall('0x(?!0000)[0-9a-f]{4}') | join(' ') }}
      {% endfor %}
