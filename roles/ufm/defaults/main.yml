---
# meta/argument_specs.yml describes these.
ufm_method: api
ufm_partitions: null
ufm_partitions_exclusive: false
ufm_managed_pkeys: null
ufm_timeout: 60

ufm_url: null
ufm_username: null
ufm_password: null
ufm_token: null
ufm_client_cert: null
ufm_client_key: null
ufm_ca_path: null
ufm_validate_certs: true

ufm_user_ext_file: /opt/ufm/files/conf/partitions.conf.user_ext
ufm_generated_file: /opt/ufm/files/conf/opensm/partitions.conf
ufm_sync_command: [/opt/ufm/scripts/sync_partitions_conf.sh]
ufm_backup: true
ufm_lock_timeout: 300
