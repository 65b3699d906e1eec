# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._mlnx_os.tasks import describe_switch
from ..plugin_utils._mlnx_os.action import SwitchAction


class ActionModule(SwitchAction):
    task = describe_switch
