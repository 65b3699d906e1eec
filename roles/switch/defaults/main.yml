---
switch_split_ports: []
switch_unsplit_ports: []
switch_sm: {}
switch_partitions: null
switch_partitions_exclusive: false
switch_managed_pkeys: null
switch_save: true

switch_allow_link_down: false
switch_allow_reset: false
switch_backup_path: ~/.ansible/ibfabric/backups/{{ inventory_hostname }}.cfg
switch_reset_timeout: 900
