#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ib_switch_sm
short_description: Configure the subnet manager of an MLNX-OS switch
version_added: 0.2.0
description:
  - Changes the settings that differ, and reads them back. A setting that is left out keeps its value.
  - A manager that is being enabled starts after its other settings are in place. A running one is never restarted.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._switch
  - ibfabric.core._switch.save
  - ibfabric.core._switch.manager
  - ibfabric.core._opensm.diff
notes:
  - Set the partitions first. With the factory's, the manager lets all ports talk to each other.
  - A standby of an SM-HA group is not changed. Connect to the group's virtual IP address.
seealso:
  - module: ibfabric.core.ib_switch_partition
"""

EXAMPLES = r"""
- name: Run the subnet manager on this switch
  ibfabric.core.ib_switch_sm:
    enabled: true
    priority: 14
    routing_engines: [ftree, minhop]
    save: true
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
sm:
  description: The subnet manager after the change, as M(ibfabric.core.ib_switch_info) returns it.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._mlnx_os.arguments import MANAGER_OPTIONS, SAVE_OPTION
from ..module_utils._mlnx_os.shell import through_socket
from ..module_utils._mlnx_os.tasks import configure_manager
from ..module_utils._module import run


def main() -> None:
    module = AnsibleModule({**MANAGER_OPTIONS, **SAVE_OPTION}, supports_check_mode=True)
    run(module, through_socket(module._socket_path, configure_manager))


if __name__ == "__main__":
    main()
