#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: internal_switch
short_description: Private to the roles switch and fabric
version_added: 0.2.0
description:
  - Plans or applies everything for one switch in one task. It may change in any release, so use the role instead.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._switch
  - ibfabric.core._switch.save
  - ibfabric.core._switch.split
  - ibfabric.core._switch.nested_manager
  - ibfabric.core._opensm.diff
  - ibfabric.core._partition.many
options:
  step:
    description: V(plan) only reads, and needs no consent.
    type: str
    choices: [plan, apply]
    required: true
  split_ports:
    description: Ports and ranges to split.
    type: list
    elements: str
  unsplit_ports:
    description: Ports and ranges to unsplit.
    type: list
    elements: str
  fabric:
    description: What the fabric role asks of this switch's subnet manager.
    type: json
"""

EXAMPLES = r"""
- name: Use the role
  ansible.builtin.include_role:
    name: ibfabric.core.switch
"""

RETURN = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._mlnx_os.arguments import WHOLE_SWITCH_ARGUMENTS
from ..module_utils._mlnx_os.role import manage_switch
from ..module_utils._mlnx_os.shell import through_socket
from ..module_utils._module import run


def main() -> None:
    module = AnsibleModule(**WHOLE_SWITCH_ARGUMENTS, supports_check_mode=True)
    run(module, through_socket(module._socket_path, manage_switch))


if __name__ == "__main__":
    main()
