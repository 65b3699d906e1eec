---
galaxy_info:
  author: The ibfabric.core maintainers
  description: Applies partitions to NVIDIA UFM, through its REST API or its extension file
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
    - name: EL
allow_duplicates: true
