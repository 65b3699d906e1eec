# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  secrets:
    description: Private. The task's action moves keys and passwords here, to keep them out of logs and output.
    type: str
    version_added: 0.3.0
"""
