#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ib_switch_partition
short_description: Manage the partitions of an MLNX-OS switch's subnet manager
version_added: 0.2.0
description:
  - Takes the options of M(ibfabric.core.ib_partition), sends the commands for what differs, and reads the result back.
  - Takes access away before it grants any, so that no port is in two tenants midway.
  - Can set O(name), O(ipoib), an O(mtu) of V(2048) or V(4096), and O(members) that are GUIDs, V(ALL) or V(SELF).
    Any other field or keyword is refused by name, unless it has its default value.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._switch
  - ibfabric.core._switch.save
  - ibfabric.core._opensm.diff
  - ibfabric.core._partition.many
  - ibfabric.core._partition.one
notes:
  - V(SELF) is written as the switch's own GUID. In an SM-HA group, list the other switches' GUIDs beside it.
  - A standby of an SM-HA group is not changed. Connect to the group's virtual IP address.
  - Names have up to 31 letters, digits, dots, hyphens and underscores. An existing partition keeps its name, because
    a switch can rename one only by deleting it.
seealso:
  - module: ibfabric.core.ib_switch_sm
  - module: ibfabric.core.ib_switch_info
"""

EXAMPLES = r"""
- name: Isolate a tenant
  ibfabric.core.ib_switch_partition:
    partitions:
      - pkey: 0x7fff
        members: {limited: [ALL], full: [SELF]}
      - pkey: 0x10
        name: blue
        ipoib: true
        members: {full: ["0x0002c90300a00011", "0x0002c90300a00021"]}
    save: true

- name: Add one port, and leave the rest as it is
  ibfabric.core.ib_switch_partition:
    pkey: 0x10
    members_mode: add
    members: {full: ["00:02:c9:03:00:a0:00:51"]}
"""

RETURN = r"""
commands:
  description: The commands that changed the switch, or in check mode would. After a failure, those carried out.
  returned: unless the switch could not be read
  type: list
  elements: str
failed_command:
  description: The command that the switch refused or did not answer.
  returned: when one failed
  type: str
partitions:
  description: All partitions after the change, as M(ibfabric.core.ib_partition_info) returns them.
  returned: success
  type: list
  elements: dict
restart_required:
  description: Whether this run changed an IPoIB group, which a running OpenSM keeps as it was until it restarts.
  returned: success
  type: bool
restart_pkeys:
  description: The partitions of those groups.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._mlnx_os.arguments import SAVE_OPTION
from ..module_utils._mlnx_os.shell import through_socket
from ..module_utils._mlnx_os.tasks import edit_partitions
from ..module_utils._module import partition_module, run


def main() -> None:
    module = partition_module(SAVE_OPTION)
    run(module, through_socket(module._socket_path, edit_partitions))


if __name__ == "__main__":
    main()
