# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._mlnx_os.arguments import WHOLE_SWITCH_ARGUMENTS
from ..module_utils._mlnx_os.role import manage_switch
from ..plugin_utils._mlnx_os.action import SwitchAction


class ActionModule(SwitchAction):
    arguments = WHOLE_SWITCH_ARGUMENTS
    task = manage_switch
