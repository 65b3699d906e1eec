---
# yaml-language-server: $schema=../../../roles/fabric/files/fabric.schema.json
# To move a host between tenants, move it between groups in hosts.yml. gpu016 is a spare, and reaches nobody.
fabric_security_profile: tenants
fabric_opensm_exclusive: true
fabric_require_digest: true
fabric_hold_quarantine: true
fabric_opensm:
  routing_engine: [ftree, minhop]
  sweep_interval: 30
  # From vault.yml, which you make: see docs/guides/hardening.md.
  m_key: "{{ vault_m_key | default(key_without_vault) }}"
  sm_key: "{{ vault_sm_key | default(key_without_vault) }}"
  sa_key: "{{ vault_sa_key | default(key_without_vault) }}"
# These two playbooks ask no manager, and take a stand-in. The others get 0, which the profile refuses.
key_without_vault: "{{ 2 if fabric_action in ['validate', 'rehearse'] else 0 }}"

# The scheduler makes a partition for each job, with keys from 0x1000 up.
fabric_managed_pkeys: ["0x1-0xfff", 0x7fff]
fabric_partitions:
  - {pkey: 0x7fff, name: Default, ipoib: true, members: {limited: [ALL], full: [SELF]}}
  - {pkey: 0x101, name: acme, ipoib: true, index0: true, members: {full: ["@acme"]}}
  - {pkey: 0x102, name: borealis, ipoib: true, index0: true, members: {full: ["@borealis"]}}
  - {pkey: 0x103, name: cygnus, ipoib: true, index0: true, members: {full: ["@cygnus"]}}
  - {pkey: 0x30, name: storage, index0: ["stor[1-2]"], members: {full: ["stor[1-2]"], limited: ["@tenants:mlx5_0"]}}

fabric_rules:
  - {name: tenants never meet, isolate: ["@acme", "@borealis", "@cygnus", gpu016]}
  - {name: first rails reach storage, connect: {from: ["@tenants:mlx5_0"], to: ["stor[1-2]"]}}

fabric_quarantine: []

fabric_waive:
  - "index0-differs:0x0030"  # Storage clients ask for that key, since index 0 has their tenant's.
