#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: internal_lab
short_description: The work of the lab role (private)
version_added: 0.1.0
description:
  - Use the role C(ibfabric.core.lab), whose variables are described there. This module can change in any release.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment: ibfabric.core._secrets
options:
  state: {description: Whether the lab runs., type: str, choices: [present, absent], default: present}
  name: {description: The start of the managers' host names., type: str, default: lab}
  dir: {description: The lab's folder., type: path, required: true}
  topology: {description: A dump from ibnetdiscover., type: path}
  topology_data: {description: A topology file as JSON., type: str}
  hosts: {description: The size of the fat tree that is generated without a dump., type: int, default: 8}
  managers: {description: A number of subnet managers or their port GUIDs., type: raw, default: 1}
  start_managers: {description: Whether to start them., type: bool, default: true}
  group: {description: The managers' inventory group., type: str, default: ib_subnet_managers}
  options: {description: OpenSM's first options., type: dict}
  partitions: {description: The text of the first partitions.conf., type: str}
  strict: {description: Whether a relay makes the simulator behave as hardware does., type: bool, default: false}
  agent_latency: {description: The milliseconds that a device takes for a packet., type: int, default: 0}
  switches: {description: The switches to emulate., type: raw}
  emulator: {description: The command that serves them., type: list, elements: str}
  timeout: {description: Seconds to wait for each process., type: int, default: 600}
"""

EXAMPLES = r"""
- name: Start a lab
  ansible.builtin.include_role:
    name: ibfabric.core.lab
"""

RETURN = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._lab.lab import manage_lab
from ..module_utils._module import SECRETS_OPTION, run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
            "name": {"type": "str", "default": "lab"},
            "dir": {"type": "path", "required": True},
            "topology": {"type": "path"},
            "topology_data": {"type": "str"},
            "hosts": {"type": "int", "default": 8},
            "managers": {"type": "raw", "default": 1},
            "start_managers": {"type": "bool", "default": True},
            "group": {"type": "str", "default": "ib_subnet_managers"},
            "options": {"type": "dict"},
            **SECRETS_OPTION,
            "partitions": {"type": "str"},
            "strict": {"type": "bool", "default": False},
            "agent_latency": {"type": "int", "default": 0},
            "switches": {"type": "raw"},
            "emulator": {"type": "list", "elements": "str"},
            "timeout": {"type": "int", "default": 600},
        },
        supports_check_mode=True,
    )
    run(module, manage_lab)


if __name__ == "__main__":
    main()
