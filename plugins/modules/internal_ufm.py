#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: internal_ufm
short_description: The work of the ufm role (private)
version_added: 0.2.0
description:
  - Use the role C(ibfabric.core.ufm), whose variables are described there. This module can change in any release.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._ufm
  - ibfabric.core._secrets
  - ibfabric.core._opensm.backup
  - ibfabric.core._opensm.lock
  - ibfabric.core._partition.many
options:
  step:
    description: V(plan) only reads. V(apply) plans again, writes and reads back.
    type: str
    choices: [plan, apply]
    required: true
  method: {description: The way into UFM., type: str, choices: [api, file], default: api}
  url: {description: UFM's address., type: str}
  fabric: {description: What the fabric role asks for in place of O(partitions)., type: json}
  user_ext_file:
    description: The file to edit.
    type: path
    default: /opt/ufm/files/conf/partitions.conf.user_ext
  generated_file:
    description: The file that UFM generates.
    type: path
    default: /opt/ufm/files/conf/opensm/partitions.conf
  sync_command:
    description: The command that merges the one into the other.
    type: list
    elements: str
    default: [/opt/ufm/scripts/sync_partitions_conf.sh]
"""

EXAMPLES = r"""
- name: Configure UFM's partitions
  ansible.builtin.include_role:
    name: ibfabric.core.ufm
"""

RETURN = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import PARTITION_LIST_OPTIONS, ROLE_STEP_OPTIONS, SECRETS_OPTION, WRITE_OPTIONS, run
from ..module_utils._ufm.tasks import CONNECTION_OPTIONS, run_ufm_step


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **CONNECTION_OPTIONS,
            **WRITE_OPTIONS,
            **PARTITION_LIST_OPTIONS,
            **ROLE_STEP_OPTIONS,
            **SECRETS_OPTION,
            "method": {"type": "str", "choices": ["api", "file"], "default": "api"},
            "user_ext_file": {"type": "path", "default": "/opt/ufm/files/conf/partitions.conf.user_ext"},
            "generated_file": {"type": "path", "default": "/opt/ufm/files/conf/opensm/partitions.conf"},
            "sync_command": {
                "type": "list",
                "elements": "str",
                "default": ["/opt/ufm/scripts/sync_partitions_conf.sh"],
            },
        },
        supports_check_mode=True,
    )
    run(module, run_ufm_step)


if __name__ == "__main__":
    main()
