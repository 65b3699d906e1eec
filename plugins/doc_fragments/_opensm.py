# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  executable:
    description:
      - The C(opensm) program, which is asked for its options and its default folder. It is never started as a daemon.
      - By default it is looked for in E(PATH) and the C(sbin) folders.
    type: path
attributes:
  check_mode:
    description: Can predict its result without changing anything.
    support: full
"""

    DIFF = r"""
options: {}
attributes:
  diff_mode:
    description: Shows what changes when run with C(--diff).
    support: full
"""

    CONFIG_FILE = r"""
options:
  config_file:
    description:
      - The options file of the OpenSM that is meant. It is needed only where several run on one host.
      - Defaults to the environment variable E(IBFABRIC_OPENSM_CONFIG), if that is set.
      - To give it to all modules that take it, use C(group/ibfabric.core.opensm) in C(module_defaults).
    type: path
"""

    LOCK = r"""
options:
  lock_timeout:
    description:
      - Seconds to wait for the lock, which is C(flock) on the folder of each file.
      - Other tools take the same lock with C(flock /etc/opensm COMMAND).
    type: int
    default: 300
"""

    BACKUP = r"""
options:
  backup:
    description:
      - Keep a dated copy of a file before it is changed.
      - Copies go to the hidden folder C(.ibfabric) beside the file, where no service launcher looks.
    type: bool
    default: false
"""
