#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: internal_fabric
short_description: The work of the fabric role (private)
version_added: 0.1.0
description:
  - Use the role C(ibfabric.core.fabric) or its playbooks. This module and its action can change in any release.
  - The options here are those that the action passes to a manager.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._opensm
  - ibfabric.core._opensm.config_file
options:
  step: {description: What to do., type: str, choices: [read, observe, walk, route_around, link_down], required: true}
  fabric: {description: The resolved intent., type: json}
  adopts: {description: Whether to list what variables cannot say., type: bool, default: false}
  is_observer: {description: Whether the host only looks at the fabric., type: bool, default: false}
  salt: {description: Salt for comparing keys between managers., type: str}
  allow_link_down: {description: The targets whose links may be disabled., type: list, elements: str, default: []}
  timeout: {description: Seconds to wait for the routes., type: int, default: 120}
  ports: {description: The ports whose links go down., type: list, elements: int}
  port_guid: {description: The daemon's port., type: raw}
  priority: {description: The daemon's priority., type: raw}
  options: {description: Options for the options file., type: dict}
  partitions_file: {description: The partitions file., type: path}
  manage_service: {description: Whether the role starts the daemon., type: bool, default: false}
  packaging: {description: The packaging., type: str, choices: [auto, debian, redhat, nvidia, own_unit], default: auto}
  restart_command: {description: The command that restarts the daemon., type: list, elements: str}
"""

EXAMPLES = r"""
- name: Plan
  ansible.builtin.import_playbook: ibfabric.core.plan
"""

RETURN = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import INSTANCE_OPTIONS, run
from ..module_utils._opensm.reconcile.fabric_tasks import run_fabric_step


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **INSTANCE_OPTIONS,
            "step": {
                "type": "str",
                "choices": ["read", "observe", "walk", "route_around", "link_down"],
                "required": True,
            },
            "adopts": {"type": "bool", "default": False},
            "is_observer": {"type": "bool", "default": False},
            "salt": {"type": "str", "no_log": True},
            "allow_link_down": {"type": "list", "elements": "str", "default": []},
            "timeout": {"type": "int", "default": 120},
            "ports": {"type": "list", "elements": "int"},
        },
        supports_check_mode=True,
    )
    run(module, run_fabric_step)


if __name__ == "__main__":
    main()
