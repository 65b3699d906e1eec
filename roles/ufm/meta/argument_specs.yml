---
argument_specs:
  main:
    short_description: Apply partitions to NVIDIA UFM, through its REST API or its extension file
    version_added: 0.2.0
    description:
      - Every change is read back from UFM. The outcome is registered as C(ufm_result).
      - It has been tested on an emulator only, never on a real UFM.
    options:
      ufm_method:
        description:
          - V(api) works like M(ibfabric.core.ufm_partition), from any host that reaches UFM.
          - V(file) edits O(ufm_user_ext_file) on UFM's host, runs O(ufm_sync_command) and checks the merge.
        type: str
        choices: [api, file]
        default: api
      ufm_partitions:
        description: Partitions, as M(ibfabric.core.ib_partition) takes them. While it is unset, the role only reads.
        type: list
        elements: dict
      ufm_partitions_exclusive:
        description: Whether O(ufm_partitions) is the whole truth within O(ufm_managed_pkeys).
        type: bool
        default: false
      ufm_managed_pkeys:
        description: The keys that the role owns, as V(all) or as a list of keys and ranges like V(0x10-0xfff).
        type: raw
      ufm_timeout:
        description: Seconds to wait for each answer from UFM, and for O(ufm_sync_command).
        type: int
        default: 60
      ufm_url:
        description: UFM's address, such as V(https://ufm.example.org). The method V(api) needs it.
        type: str
      ufm_username:
        description: The user that O(ufm_password) belongs to.
        type: str
      ufm_password:
        description: The user's password. The method V(api) needs this, O(ufm_token) or O(ufm_client_cert).
        type: str
        no_log: true
      ufm_token:
        description: An access token, as UFM issued it.
        type: str
        no_log: true
      ufm_client_cert:
        description: A PEM file on the play's host with a client certificate that UFM maps to a user.
        type: path
      ufm_client_key:
        description: A PEM file with its unencrypted key, unless O(ufm_client_cert) holds that too.
        type: path
      ufm_ca_path:
        description: A PEM file on the play's host with the issuer of UFM's certificate.
        type: path
      ufm_validate_certs:
        description: Whether to check UFM's certificate.
        type: bool
        default: true
      ufm_user_ext_file:
        description: The file that the method V(file) edits. Rules that it does not own stay as they are.
        type: path
        default: /opt/ufm/files/conf/partitions.conf.user_ext
      ufm_generated_file:
        description: The file that UFM generates, which is only read.
        type: path
        default: /opt/ufm/files/conf/opensm/partitions.conf
      ufm_sync_command:
        description: The command that merges the two files, as a list of words.
        type: list
        elements: str
        default: [/opt/ufm/scripts/sync_partitions_conf.sh]
      ufm_backup:
        description: Whether to keep a dated copy of O(ufm_user_ext_file), in the folder C(.ibfabric) beside it.
        type: bool
        default: true
      ufm_lock_timeout:
        description: Seconds to wait for the lock, which is C(flock) on the folder of O(ufm_user_ext_file).
        type: int
        default: 300
