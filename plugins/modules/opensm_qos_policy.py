#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: opensm_qos_policy
short_description: Manage OpenSM's quality of service
version_added: 0.2.0
description:
  - Writes the QoS policy file, which gives paths their service level (SL), and sets the options that turn QoS on and
    map SLs to virtual lanes (VLs).
  - O(levels), O(port_groups), O(rules) and O(protocols) together are the whole policy. With none of them the policy
    file is removed. A file that means the same is not touched. One that was written by other means is backed up.
  - OpenSM drops the whole policy after any error in it, so such a policy is refused before the write. So is one that
    names a partition which does not exist.
  - Sends no signal. Notify a handler that runs M(ibfabric.core.opensm_sweep), which also verifies paths and ports.
  - Also reports a change while an earlier write still waits for its sweep, so a handler that was missed runs the next
    time. That ends with M(ibfabric.core.opensm_sweep) or a restart. After a reload by other means, it ends when the
    ports show the change, or else once later runs have seen two sweeps end.
  - Warns if no running OpenSM reads the policy file, and names the one that it does read.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._opensm
  - ibfabric.core._opensm.diff
  - ibfabric.core._opensm.config_file
  - ibfabric.core._opensm.backup
  - ibfabric.core._opensm.lock
options:
  path:
    description:
      - The policy file. By default the one that the options file names, or else the distribution's.
      - Any other path is put in O(config_file), which needs a restart. Without O(config_file), no option is set.
    type: path
  enabled:
    description: OpenSM's option C(qos). With V(false), paths ignore the policy and ports keep their tables.
    type: bool
    default: true
  levels:
    description: What rules can give to a path. The level V(default) is for all other paths, and has SL 0 unless listed.
    type: list
    elements: dict
    suboptions:
      name: {description: "Letters, digits, dots, dashes and underscores. Case is ignored.", type: str, required: true}
      sl: {description: From V(0) to V(15)., type: raw, required: true}
      mtu: {description: "The largest MTU, in bytes.", type: raw}
      rate_gbps: {description: "The highest rate, in Gb/s.", type: raw}
      packet_life: {description: "The packet lifetime, as N in 4.096 microseconds times 2 to the N.", type: raw}
      pkeys: {description: The only partitions in which paths of this level are granted., type: raw}
  port_groups:
    description: Named sets of ports, for O(rules).
    type: list
    elements: dict
    suboptions:
      name: {description: "Letters, digits, dots, dashes and underscores. Case is ignored.", type: str, required: true}
      members:
        description: Port GUIDs, and any of V(ALL), V(ALL_CAS), V(ALL_SWITCHES), V(ALL_ROUTERS) and V(SELF).
        type: raw
      pkeys: {description: Partitions whose members belong to the group too., type: raw}
  rules:
    description:
      - The first rule whose criteria a request for a path all meets gives the level.
      - Numbers come as a list of values and ranges like V(0x10-0x1f). An empty list matches nothing.
    type: list
    elements: dict
    suboptions:
      level: {description: The name of a level., type: str, required: true}
      sources: {description: The names of port groups in which the path starts., type: raw}
      destinations: {description: The names of port groups in which the path ends., type: raw}
      pkeys: {description: Partition keys. They match only a request that gives its key., type: raw}
      service_ids: {description: Service IDs., type: raw}
      qos_classes: {description: "QoS classes, from V(0) to V(4095).", type: raw}
  protocols:
    description: Short rules that give only an SL. They are tried after O(rules). Each takes at most one criterion.
    type: list
    elements: dict
    suboptions:
      protocol:
        description: The upper-layer protocol. V(srp) and V(any) need a criterion.
        type: str
        choices: [ipoib, sdp, rds, iser, srp, any]
        required: true
      sl: {description: From V(0) to V(15)., type: raw, required: true}
      pkeys: {description: "For V(ipoib), where the default is V(0x7fff), and for V(any).", type: raw}
      service_ports: {description: "Port numbers of V(sdp), V(rds) or V(iser).", type: raw}
      service_ids: {description: "Service IDs, for V(any).", type: raw}
      source_ports: {description: "Port GUIDs, for V(any).", type: raw}
      target_ports: {description: "Port GUIDs, for V(srp) and V(any).", type: raw}
  sl2vl:
    description:
      - The VL of each of the 16 SLs. VL 15 drops the packets.
      - A table that is left out stays as it is, and an empty list restores OpenSM's default.
    type: list
    elements: raw
  vlarb_high:
    description: The high-priority arbitration table, of up to 64 entries. Ports take as many as they have room for.
    type: list
    elements: dict
    suboptions: &arbitration
      vl: {description: From V(0) to V(14)., type: raw, required: true}
      weight: {description: "Its share, in units of 64 bytes, up to V(255).", type: raw, required: true}
  vlarb_low:
    description: The low-priority arbitration table.
    type: list
    elements: dict
    suboptions: *arbitration
  high_limit:
    description:
      - How much high-priority traffic may pass before a low-priority packet, in units of 4,096 bytes.
      - V(0) is one packet, V(255) is no limit, and V(-1) restores the default.
    type: int
  port_types:
    description: Other values for one type of port. Each takes C(sl2vl), C(vlarb_high), C(vlarb_low) and C(high_limit).
    type: dict
    suboptions:
      adapters: {description: The ports of hosts., type: dict}
      switch_ports: {description: The outer ports of switches., type: dict}
      switch_port0: {description: The management port of switches., type: dict}
      routers: {description: The ports of routers., type: dict}
notes:
  - Once there is a policy, paths take their SL from it and not from the partition. The task warns where the two differ.
  - A rule for V(ipoib) is written as C(any, pkey), which matches the same requests. With the word C(ipoib), OpenSM
    drops the whole policy whenever fewer than two full members of the partition are up.
seealso:
  - module: ibfabric.core.opensm_sweep
  - module: ibfabric.core.ib_partition
"""

EXAMPLES = r"""
- name: Give a tenant's partition its own service level
  ibfabric.core.opensm_qos_policy:
    protocols:
      - {protocol: any, pkeys: [0x10], sl: 1}
  notify: Sweep

- name: Give storage traffic a lane with three quarters of the bandwidth
  ibfabric.core.opensm_qos_policy:
    levels:
      - {name: storage, sl: 1, mtu: 4096}
    port_groups:
      - {name: servers, members: ["0x0002c90300a00041", "0x0002c90300a00051"]}
    rules:
      - {level: storage, destinations: [servers]}
      - {level: storage, sources: [servers]}
    sl2vl: [0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    vlarb_high: [{vl: 1, weight: 0}]
    vlarb_low: [{vl: 0, weight: 64}, {vl: 1, weight: 192}]
  notify: Sweep
"""

RETURN = r"""
changes:
  description: What changes in the policy, rule by rule.
  returned: success
  type: list
  elements: str
  sample: [adds SL 1 for paths on key 0x0010]
restart_required:
  description: Whether a change waits for a restart, as a new O(path) does.
  returned: success
  type: bool
restart_options:
  description: The options that wait for the restart.
  returned: success
  type: list
  elements: str
sweep_required:
  description: Whether this or an earlier write, to any of the daemon's files, waits for M(ibfabric.core.opensm_sweep).
  returned: success
  type: bool
path:
  description: The policy file.
  returned: success
  type: str
backup_file:
  description: The copy of the previous policy file.
  returned: when a backup was made
  type: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._model.qos.lanes import PORT_TYPES
from ..module_utils._model.qos.policy import CRITERIA
from ..module_utils._module import DAEMON_OPTIONS, WRITE_OPTIONS, Spec, run
from ..module_utils._opensm.modules.opensm_qos_policy import edit_qos_policy


def _list_of(*optional: str, **required: dict[str, Any]) -> Spec:
    fields: Spec = {name: {"type": "raw", "no_log": False} for name in optional}
    fields.update({name: {**spec, "required": True} for name, spec in required.items()})
    return {"type": "list", "elements": "dict", "options": fields}


def main() -> None:
    text, number = {"type": "str"}, {"type": "raw"}
    module = AnsibleModule(
        argument_spec={
            **DAEMON_OPTIONS,
            **WRITE_OPTIONS,
            "path": {"type": "path"},
            "enabled": {"type": "bool", "default": True},
            "levels": _list_of("mtu", "rate_gbps", "packet_life", "pkeys", name=text, sl=number),
            "port_groups": _list_of("members", "pkeys", name=text),
            "rules": _list_of("sources", "destinations", "pkeys", "service_ids", "qos_classes", level=text),
            "protocols": _list_of(
                *("pkeys", "service_ports", "service_ids", "source_ports", "target_ports"),
                protocol={**text, "choices": list(CRITERIA)},
                sl=number,
            ),
            "sl2vl": {"type": "list", "elements": "raw"},
            "vlarb_high": _list_of(vl=number, weight=number),
            "vlarb_low": _list_of(vl=number, weight=number),
            "high_limit": {"type": "int"},
            "port_types": {"type": "dict", "options": {name: {"type": "dict"} for name in PORT_TYPES}},
        },
        supports_check_mode=True,
    )
    run(module, edit_qos_policy)


if __name__ == "__main__":
    main()
