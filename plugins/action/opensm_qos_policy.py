# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ansible.plugins.action import normal

from ..plugin_utils._typos.action import WarnsOfBareKeys


class ActionModule(WarnsOfBareKeys, normal.ActionModule):
    pass
