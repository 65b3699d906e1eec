---
minor_changes:
  - mlnx_os connection plugin - Ansible's persistent connection keeps the session. Starting it takes about a second
    for each switch. Its socket is under ``ANSIBLE_PERSISTENT_CONTROL_PATH_DIR``, which must be a short path.
  - mlnx_os connection plugin - needs netmiko 4.8 or a later 4.x.
  - ib_switch_info, ib_switch_partition, ib_switch_sm - run like ``ib_port_split``. Their warnings begin with the
    switch's name, and they do not take ``async``.
