#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ib_port_split
short_description: Split and unsplit the ports of an MLNX-OS InfiniBand switch
version_added: 0.2.0
description:
  - Reads the switch, changes the ports that differ, and reads them back.
  - Works on Quantum (HDR, modular switches too) and Quantum-2 (NDR), and refuses other switches.
  - A port that was shut down stays so, and the others end up enabled. After an interruption, run the task again.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._switch
  - ibfabric.core._switch.save
  - ibfabric.core._switch.split
  - ibfabric.core._opensm.diff
options:
  ports:
    description:
      - Ports, ranges like V(1/1-1/40), or V(all).
      - A port goes by its unsplit name, such as V(1/5) on a QM8700, V(1/3/2) on a QM9700, and V(1/1/5) on a CS8500.
    type: list
    elements: str
    required: true
  state:
    description: Whether each port is two ports of half the width.
    type: str
    choices: [split, unsplit]
    default: split
notes:
  - The switch forgets a port's settings, such as its description, when that is split or unsplit.
  - If the switch refuses to change an enabled port, the task shuts the port down, tries once more, and enables it.
    Check mode cannot foresee those commands.
seealso:
  - module: ibfabric.core.ib_switch_info
"""

EXAMPLES = r"""
- name: Split every port of a new QM8700, which needs a reset first
  ibfabric.core.ib_port_split:
    ports: 1/1-1/40
    allow_reset: true
    backup_path: backups/{{ inventory_hostname }}.cfg
    allow_link_down: true
    save: true

- name: Unsplit both ports of a QM9700's third cage
  ibfabric.core.ib_port_split:
    ports: [1/3/1, 1/3/2]
    state: unsplit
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
ports:
  description: The listed ports after the change.
  returned: success
  type: list
  elements: dict
  sample: [{name: 1/10, split: true, interfaces: [1/10/1, 1/10/2]}]
reset:
  description: Whether the switch was reset, or in check mode would be.
  returned: success
  type: bool
backup_file:
  description: The copy of the configuration from before the reset.
  returned: when one was made
  type: str
needs_reset:
  description: Whether the change needs O(allow_reset).
  returned: when consent is missing
  type: bool
links_to_drop:
  description: The live links for which the change needs O(allow_link_down).
  returned: when consent is missing
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._mlnx_os.arguments import PORT_SPLIT_ARGUMENTS
from ..module_utils._mlnx_os.shell import through_socket
from ..module_utils._mlnx_os.tasks import split_ports
from ..module_utils._module import run


def main() -> None:
    module = AnsibleModule(**PORT_SPLIT_ARGUMENTS, supports_check_mode=True)
    run(module, through_socket(module._socket_path, split_ports))


if __name__ == "__main__":
    main()
