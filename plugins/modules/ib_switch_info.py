#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ib_switch_info
short_description: Read an MLNX-OS InfiniBand switch
version_added: 0.2.0
description:
  - Returns the model, version, profile, ports, subnet manager and partitions. It sends only C(show) commands.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._switch
seealso:
  - module: ibfabric.core.ib_port_split
"""

EXAMPLES = r"""
- name: Read the switch
  ibfabric.core.ib_switch_info:
  register: switch

- name: List its split ports
  ansible.builtin.debug:
    msg: "{{ switch.ports | selectattr('split') | map(attribute='name') }}"
"""

RETURN = r"""
hostname:
  description: The host name in the switch's prompt.
  returned: success
  type: str
model:
  description: The part number of the chassis.
  returned: success
  type: str
  sample: MQM8700-HS2F
chip:
  description: V(Quantum) or V(Quantum-2), or null for a switch that cannot split ports.
  returned: success
  type: str
version:
  description: The release of MLNX-OS.
  returned: success
  type: str
guids:
  description: The GUID of each switch chip.
  returned: success
  type: list
  elements: str
profile:
  description: The system profile.
  returned: success
  type: str
  sample: ib
split_ready:
  description: Whether ports can be split without a reset.
  returned: success
  type: bool
ports:
  description: The ports, by their unsplit names.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The name that M(ibfabric.core.ib_port_split) takes.
      type: str
    split:
      description: Whether it is split.
      type: bool
    interfaces:
      description: The port itself, or its halves.
      type: list
      elements: dict
      sample:
        - {name: 1/10/1, logical_state: Active, physical_state: LinkUp, speed: hdr, width: 2X, description: null}
sm:
  description: The subnet manager.
  returned: success
  type: dict
  contains:
    enabled:
      description: Whether it is meant to run.
      type: bool
    running:
      description: Whether it does.
      type: bool
    priority:
      description: Its priority.
      type: int
    routing_engines:
      description: The configured engines. Empty means the default.
      type: list
      elements: str
    sweep_interval:
      description: Seconds between light sweeps.
      type: int
    ha_group:
      description: The switch's SM-HA group, or null.
      type: str
    ha_role:
      description: V(standalone), or in a group V(master), V(standby) or V(unknown).
      type: str
partitions:
  description: The subnet manager's partitions, as M(ibfabric.core.ib_partition_info) returns them.
  returned: success
  type: list
  elements: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._mlnx_os.shell import through_socket
from ..module_utils._mlnx_os.tasks import describe_switch
from ..module_utils._module import run


def main() -> None:
    module = AnsibleModule({}, supports_check_mode=True)
    run(module, through_socket(module._socket_path, describe_switch))


if __name__ == "__main__":
    main()
