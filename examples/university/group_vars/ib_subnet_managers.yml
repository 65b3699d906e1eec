---
# yaml-language-server: $schema=../../../roles/fabric/files/fabric.schema.json
# One open cluster, and three nodes for medical data that share only the storage with it.
fabric_opensm_exclusive: true
fabric_require_digest: true
fabric_hold_quarantine: true
fabric_opensm:
  routing_engine: [ftree, minhop]

fabric_managed_pkeys: all
fabric_partitions:
  - {pkey: 0x7fff, name: Default, ipoib: true, members: {limited: [ALL], full: [SELF]}}
  - {pkey: 0x10, name: campus, ipoib: true, index0: true, members: {full: [login1, "cpu[01-16]"]}}
  - {pkey: 0x20, name: medical, ipoib: true, index0: true, members: {full: ["med[1-3]"]}}
  - pkey: 0x30
    name: storage
    ipoib: true
    index0: ["stor[1-2]"]
    members: {full: ["stor[1-2]"], limited: [login1, "cpu[01-16]", "med[1-3]"]}

fabric_rules:
  - {name: medical data stays apart, isolate: ["med[1-3]", [login1, "cpu[01-16]"]]}
  - {name: all reach storage, connect: {from: [login1, "cpu[01-16]", "med[1-3]"], to: ["stor[1-2]"]}}

fabric_waive:
  - default-management-key  # Until the fabric is hardened: see docs/guides/hardening.md.
  - "index0-differs:0x0030"  # Storage clients ask for that key, since index 0 has their tenant's.
