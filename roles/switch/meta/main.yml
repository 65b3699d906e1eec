---
galaxy_info:
  author: The ibfabric.core maintainers
  description: Splits the ports of MLNX-OS InfiniBand switches, and configures their subnet manager
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
allow_duplicates: true
