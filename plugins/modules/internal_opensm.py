#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: internal_opensm
short_description: The work of the opensm role (private)
version_added: 0.1.0
description:
  - Use the role C(ibfabric.core.opensm), whose variables are described there. This module can change in any release.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._opensm
  - ibfabric.core._opensm.diff
  - ibfabric.core._opensm.config_file
  - ibfabric.core._opensm.backup
  - ibfabric.core._opensm.lock
  - ibfabric.core._partition.many
options:
  step:
    description:
      - V(survey) finds the daemon, its port and its service, and V(plan) works out the changes. Neither makes any.
      - V(apply) plans again under the lock, writes, signals or restarts, verifies, and undoes if it must.
    type: str
    choices: [survey, plan, apply]
    required: true
  port_guid: {description: The daemon's port., type: raw}
  priority: {description: The daemon's priority., type: raw}
  options: {description: Options for the options file., type: dict}
  partitions_file: {description: The partitions file., type: path}
  fabric: {description: What the fabric role asks for in place of O(partitions)., type: json}
  qos: {description: The QoS policy and tables., type: dict}
  files:
    description: The text of each further file, by the option that names it. Empty text unsets the option.
    type: dict
  manage_service: {description: Whether the role starts the daemon., type: bool, default: false}
  packaging: {description: The packaging., type: str, choices: [auto, debian, redhat, nvidia, own_unit], default: auto}
  service_settings: {description: The rendered settings of the service., type: str}
  allow_restart: {description: Whether a restart is allowed., type: bool, default: false}
  restart_command: {description: The command that restarts the daemon., type: list, elements: str}
  verify: {description: Whether to read the ports., type: bool, default: true}
  timeout: {description: Seconds to wait for a start and for the tables., type: int, default: 120}
"""

EXAMPLES = r"""
- name: Configure OpenSM
  ansible.builtin.include_role:
    name: ibfabric.core.opensm
"""

RETURN = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import INSTANCE_OPTIONS, PARTITION_LIST_OPTIONS, WRITE_OPTIONS, run
from ..module_utils._opensm.reconcile.transaction import run_role_step


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **INSTANCE_OPTIONS,
            **WRITE_OPTIONS,
            **PARTITION_LIST_OPTIONS,
            "step": {"type": "str", "choices": ["survey", "plan", "apply"], "required": True},
            "qos": {"type": "dict"},
            "files": {"type": "dict"},
            "service_settings": {"type": "str"},
            "allow_restart": {"type": "bool", "default": False},
            "verify": {"type": "bool", "default": True},
            "timeout": {"type": "int", "default": 120},
        },
        supports_check_mode=True,
    )
    run(module, run_role_step)


if __name__ == "__main__":
    main()
