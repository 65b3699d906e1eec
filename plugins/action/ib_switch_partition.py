# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import ClassVar

from ..module_utils._mlnx_os.arguments import SAVE_OPTION
from ..module_utils._mlnx_os.tasks import edit_partitions
from ..module_utils._module import PARTITION_FIELDS, PARTITION_LIST_OPTIONS
from ..plugin_utils._mlnx_os.action import SwitchAction


class ActionModule(SwitchAction):
    arguments: ClassVar = {
        "argument_spec": {
            **PARTITION_FIELDS,
            **PARTITION_LIST_OPTIONS,
            "members_mode": {**PARTITION_FIELDS["members_mode"], "default": "exact"},
            **SAVE_OPTION,
        },
        "required_one_of": [("pkey", "partitions")],
        "mutually_exclusive": [("partitions", field) for field in PARTITION_FIELDS if field != "members_mode"],
    }
    task = edit_partitions
