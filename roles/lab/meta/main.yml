---
galaxy_info:
  author: The ibfabric.core maintainers
  description: Runs real OpenSM on a simulated InfiniBand fabric
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
allow_duplicates: true
