---
# A manager's options are checked against its installed build, so this comes before the plan. It starts nothing.
- name: Install OpenSM
  ansible.builtin.include_role:
    name: ibfabric.core.opensm
    tasks_from: install.yml
    apply:
      ignore_unreachable: true
