# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from textwrap import indent

_MANAGER = r"""
enabled:
  description: Whether the switch runs its subnet manager. The task waits until it really runs, or has stopped.
  type: bool
priority:
  description: V(0) to V(15). Of a subnet's managers, the one with the highest priority becomes master.
  type: raw
routing_engines:
  description: The engines to try, in order, such as V(ftree) and V(updn). An empty list restores the default.
  type: list
  elements: str
sweep_interval:
  description: Seconds between light sweeps.
  type: raw
timeout:
  description: Seconds to wait for the subnet manager to start or stop.
  type: int
  default: 120
"""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Can predict its result without changing anything.
    support: full
notes:
  - Needs the connection P(ibfabric.core.mlnx_os#connection).
  - Tested only against an emulator that was built from NVIDIA's manual and from published captures, never on a switch.
"""

    SAVE = r"""
options:
  save:
    description:
      - Save the configuration, so that it survives a reboot.
      - It is saved whenever the switch has unsaved changes, whoever made them.
      - To give it to all modules that take it, use C(group/ibfabric.core.switch) in C(module_defaults).
    type: bool
    default: false
"""

    SPLIT = r"""
options:
  allow_link_down:
    description: Allow changing ports that have a live link, which goes down.
    type: bool
    default: false
  allow_reset:
    description:
      - Allow the change to the split-ready profile, if the switch needs it. That B(deletes the whole configuration),
        reboots the switch with all its links, and renumbers its ports. The switches of a run are reset one at a time.
      - Also allows one login with the factory password, and answering the first-login questions.
      - Needs O(backup_path), and a connection as V(admin) with a password.
    type: bool
    default: false
  backup_path:
    description:
      - The file on the controller that gets the running configuration before a reset, with mode V(0600).
      - A file is never overwritten. If the name is taken, a number is added to it.
    type: path
  reset_timeout:
    description: Seconds to wait for the switch after a reset.
    type: int
    default: 900
"""

    # Annotated, because the yamllint of ansible-test crashes on a plain assignment of an f-string.
    MANAGER: str = f"""
options:
{indent(_MANAGER, " " * 2)}
"""

    NESTED_MANAGER: str = f"""
options:
  sm:
    description: The subnet manager's settings.
    type: dict
    suboptions:
{indent(_MANAGER, " " * 6)}
"""
