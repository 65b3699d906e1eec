---
galaxy_info:
  author: The ibfabric.core maintainers
  description: Plans, applies and verifies a fabric that is described in git
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
    - name: EL
allow_duplicates: true
