---
- name: Register opensm_result, switch_result or ufm_result # noqa: var-naming[no-jinja]
  ansible.builtin.set_fact:
    "{{ __fabric_host.variable }}": "{{ lookup('ansible.builtin.file', __fabric_host.file) | from_json }}"
  when: __fabric_host.variable is defined
