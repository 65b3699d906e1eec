# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._mlnx_os.arguments import SAVE_OPTION
from ..module_utils._mlnx_os.tasks import edit_partitions
from ..module_utils._module import partition_arguments
from ..plugin_utils._mlnx_os.action import SwitchAction
from ..plugin_utils._typos.action import WarnsOfBareKeys


class ActionModule(WarnsOfBareKeys, SwitchAction):
    arguments = partition_arguments(SAVE_OPTION)
    task = edit_partitions
