#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ib_route_around
short_description: Take switches and links out of OpenSM's routing, and put them back
version_added: 0.2.0
description:
  - Drains switches and links without taking them down. It gives their ports a high weight in OpenSM's
    C(hop_weights_file), and makes OpenSM sweep. Other entries of that file stay.
  - It then reads the forwarding table of every switch, and succeeds only if no host-to-host route is left on the
    targets, and no route has been lost.
  - Only the routing engines C(minhop) and C(dor) honour the weights. Under the others it fails with the routes that are
    left, unless O(allow_link_down) lets it disable the ports.
  - It refuses to cut off a host port or a subnet manager, counting what is already drained.
  - If an earlier run wrote the weights and ended before its sweep, it sweeps now and reports a change.
  - On a standby it writes the file, which counts once that manager takes over. Run the task on all managers.
author: The ibfabric.core maintainers (!UNKNOWN)
requirements:
  - libibmad and libibumad, which come with infiniband-diags
  - an OpenSM that was started with C(hop_weights_file) set
extends_documentation_fragment:
  - ibfabric.core._opensm
  - ibfabric.core._opensm.diff
  - ibfabric.core._opensm.config_file
  - ibfabric.core._opensm.lock
  - ibfabric.core._opensm.backup
options:
  targets:
    description:
      - Switches and links.
      - A switch is its GUID, or a description that no other switch has. For a description like
        V(MF0;spine1:MQM8700/U1), V(spine1) is enough.
      - A link is either of its ends, as V(SWITCH/PORT) or as a mapping with C(switch) and C(port). That C(port) may be
        a list. Ports have the numbers that C(ibnetdiscover) shows, which on split switches are not the front panel's.
    type: list
    elements: raw
    required: true
  state:
    description: V(present) routes around the targets. V(absent) puts them back, and enables the ports that were
      disabled for them.
    type: str
    choices: [present, absent]
    default: present
  exclusive:
    description:
      - Put back whatever this module has drained and O(targets) does not list. With an empty list, that is everything.
      - Weights that others have written stay.
    type: bool
    default: false
  allow_link_down:
    description:
      - Disable the links of a target that still has routes after the weights were applied. Packets on them are lost
        until OpenSM has routed again.
      - For a switch, the ports of its neighbours are disabled, so that they stay in reach.
    type: bool
    default: false
  rebalance:
    description:
      - OpenSM keeps every route that is still a shortest one, so a target that is put back gets none at first. With
        this option, one idle link of such a target is restarted, and OpenSM then computes all routes afresh.
      - That moves routes all over the fabric. If the engine has no use for a target, it happens in every run.
    type: bool
    default: false
  port_guid:
    description: The daemon's port, where several daemons share one options file, as they do on Debian.
    type: raw
  timeout:
    description: Seconds to wait for each sweep. A link is waited for as long, but for a minute at most.
    type: int
    default: 120
notes:
  - Check mode counts the present routes, and forecasts RV(needs_link_down) from the configured routing engine.
  - The proof rests on the linear forwarding tables. It does not cover the further ports of NVIDIA's adaptive routing.
  - Disabling, enabling and restarting links have been tested on a simulator only.
seealso:
  - module: ibfabric.core.opensm_config
  - module: ibfabric.core.opensm_sweep
"""

EXAMPLES = r"""
- name: Drain a spine before its upgrade
  ibfabric.core.ib_route_around:
    targets: [spine3]

- name: Drain two bad cables, and disable them if the routing engine cannot drain
  ibfabric.core.ib_route_around:
    targets:
      - leaf7/21
      - switch: "0x0002c90200b00004"
        port: 33
    allow_link_down: true

- name: Put the spine back, and have it used again
  ibfabric.core.ib_route_around:
    targets: [spine3]
    state: absent
    rebalance: true

- name: Put everything back
  ibfabric.core.ib_route_around:
    targets: []
    exclusive: true
"""

RETURN = r"""
targets:
  description: Everything that is routed around now, also by earlier runs.
  returned: success, and after a failure that follows the write
  type: list
  elements: dict
  contains:
    name:
      description: The switch's name or GUID, with V(/PORT) for a link. O(targets) takes it.
      type: str
    switch:
      description: The switch's GUID.
      type: str
    port:
      description: The link's port, or null for a whole switch.
      type: int
    routes_before:
      description: The host-to-host routes on it before this run, or null on a standby. Each direction counts.
      type: int
    routes:
      description: The same now. In check mode it equals RV(targets[].routes_before).
      type: int
    disabled_ports:
      description: The ports that were disabled for it, as V(SWITCH/PORT).
      type: list
      elements: str
drained:
  description: The names of the targets that this run added.
  returned: success
  type: list
  elements: str
put_back:
  description: The names of the targets that this run removed.
  returned: success
  type: list
  elements: str
needs_link_down:
  description: The names of the targets whose routes the weights do not move.
  returned: success, and after a failure that follows the write
  type: list
  elements: str
unused:
  description: The names of the targets that are back but carry no route. See O(rebalance).
  returned: success
  type: list
  elements: str
restarted_link:
  description: The link that O(rebalance) restarted, or null.
  returned: success
  type: str
routes_verified:
  description: How many host-to-host routes were followed to their destination. It is 0 on a standby.
  returned: success
  type: int
unreachable_ports:
  description: The GUIDs of the host ports that some route does not arrive at. Hung hosts are not among them.
  returned: success, and after a failure that follows the write
  type: list
  elements: str
  version_added: 0.3.0
unreachable:
  description: An empty list. Use RV(unreachable_ports), since Ansible takes this name to mean the managed host.
  returned: when RV(unreachable_ports) is empty
  type: list
  elements: str
cut_off:
  description: The GUIDs of the ports that would be cut off.
  returned: when RV(cause) is V(cut_off)
  type: list
  elements: str
sm_state:
  description: V(master), V(standby) or V(inactive).
  returned: success
  type: str
path:
  description: The hop weights file.
  returned: success
  type: str
backup_file:
  description: The copy of the earlier file.
  returned: when a backup was made
  type: str
cause:
  description:
    - V(cut_off), V(no_weights_file), V(routes_left), V(unreachable) when routes were lost, which undoes a new drain,
      or V(incomplete) when a switch did not answer.
    - Or one of the causes of M(ibfabric.core.opensm_sweep).
  returned: after a failure of one of these kinds
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import DAEMON_OPTIONS, WRITE_OPTIONS, run
from ..module_utils._opensm.modules.ib_route_around import route_around


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **DAEMON_OPTIONS,
            **WRITE_OPTIONS,
            "targets": {"type": "list", "elements": "raw", "required": True},
            "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
            "exclusive": {"type": "bool", "default": False},
            "allow_link_down": {"type": "bool", "default": False},
            "rebalance": {"type": "bool", "default": False},
            "port_guid": {"type": "raw"},
            "timeout": {"type": "int", "default": 120},
        },
        supports_check_mode=True,
    )
    run(module, route_around)


if __name__ == "__main__":
    main()
