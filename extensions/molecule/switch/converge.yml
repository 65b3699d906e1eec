---
- name: Split
  hosts: ib_switches
  gather_facts: false
  roles:
    - role: ibfabric.core.switch
      switch_split_ports: ["{{ ports }}"]
      switch_allow_reset: true
      switch_allow_link_down: true
