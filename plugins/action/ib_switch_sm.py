# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import ClassVar

from ..module_utils._mlnx_os.arguments import MANAGER_OPTIONS, SAVE_OPTION
from ..module_utils._mlnx_os.tasks import configure_manager
from ..plugin_utils._mlnx_os.action import SwitchAction


class ActionModule(SwitchAction):
    arguments: ClassVar = {"argument_spec": {**MANAGER_OPTIONS, **SAVE_OPTION}}
    task = configure_manager
