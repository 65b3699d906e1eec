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
  - ibfabric.core._secrets
options:
  step:
    description: V(apply) plans again under the lock, writes, signals and verifies. V(go_back) takes that back.
    type: str
    choices:
      [plan, apply, go_back, read_keys, read_ports, note_routes, prove_routes, try_dnf, run_dnf, discover, record]
    required: true
  fabric: {description: What the fabric role asks for., type: json}
  record: {description: 'For the history: an options file, an id and a text.', type: list, elements: str}
  salt: {description: Salt for comparing keys between managers., type: str}
  port_guid: {description: The daemon's port., type: raw}
  priority: {description: The daemon's priority., type: raw}
  options: {description: Options for the options file., type: dict}
  partitions_file: {description: The partitions file., type: path}
  qos: {description: The QoS policy and tables., type: dict}
  node_names: {description: Pairs of a GUID and a name., type: list, elements: raw}
  root_guids: {description: The root switches., type: list, elements: raw}
  preloaded_routes: {description: Forwarding tables., type: list, elements: dict}
  manage_service: {description: Whether the role starts the daemon., type: bool, default: false}
  packages: {description: The packages to look for., type: list, elements: str, default: []}
  packaging:
    description: The packaging.
    type: str
    choices: [auto, debian, redhat, suse, nvidia, own_unit]
    default: auto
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

from ..module_utils._module import DAEMON_OPTIONS, PARTITION_LIST_OPTIONS, SECRETS_OPTION, WRITE_OPTIONS, run
from ..module_utils._opensm.modules.internal_opensm import run_step


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **DAEMON_OPTIONS,
            **WRITE_OPTIONS,
            **PARTITION_LIST_OPTIONS,
            **SECRETS_OPTION,
            "step": {
                "type": "str",
                "choices": [
                    "plan",
                    "apply",
                    "go_back",
                    "read_keys",
                    "read_ports",
                    "note_routes",
                    "prove_routes",
                    "try_dnf",
                    "run_dnf",
                    "discover",
                    "record",
                ],
                "required": True,
            },
            "fabric": {"type": "json"},
            "record": {"type": "list", "elements": "str"},
            "salt": {"type": "str"},
            "port_guid": {"type": "raw"},
            "priority": {"type": "raw"},
            "options": {"type": "dict"},
            "partitions_file": {"type": "path"},
            "qos": {"type": "dict"},
            "node_names": {"type": "list", "elements": "raw"},
            "root_guids": {"type": "list", "elements": "raw"},
            "preloaded_routes": {"type": "list", "elements": "dict"},
            "manage_service": {"type": "bool", "default": False},
            "packages": {"type": "list", "elements": "str", "default": []},
            "packaging": {
                "type": "str",
                "choices": ["auto", "debian", "redhat", "suse", "nvidia", "own_unit"],
                "default": "auto",
            },
            "allow_restart": {"type": "bool", "default": False},
            "restart_command": {"type": "list", "elements": "str"},
            "verify": {"type": "bool", "default": True},
            "timeout": {"type": "int", "default": 120},
        },
        supports_check_mode=True,
    )
    run(module, run_step)


if __name__ == "__main__":
    main()
