#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: internal_survey
short_description: One host's share of a playbook that only reads (private)
version_added: 0.3.0
description:
  - Use the playbooks C(selfcheck), C(audit) and C(health). This module can change in any release.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._opensm
  - ibfabric.core._opensm.config_file
  - ibfabric.core._secrets
options:
  fabric: {description: What the fabric role asks for., type: json, required: true}
  port_guid: {description: The port to look from., type: raw}
  options: {description: OpenSM's options in git., type: dict}
  manage_service: {description: Whether the opensm role starts the daemon., type: bool, default: false}
  packaging: {description: The packaging., type: str, default: auto}
"""

EXAMPLES = r"""
- name: Compare the packet code with infiniband-diags
  ansible.builtin.import_playbook: ibfabric.core.selfcheck
"""

RETURN = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import DAEMON_OPTIONS, SECRETS_OPTION, run
from ..module_utils._survey.task import survey


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **DAEMON_OPTIONS,
            **SECRETS_OPTION,
            "fabric": {"type": "json", "required": True},
            "port_guid": {"type": "raw"},
            "options": {"type": "dict"},
            "manage_service": {"type": "bool", "default": False},
            "packaging": {"type": "str", "default": "auto"},
        },
        supports_check_mode=True,
    )
    run(module, survey)


if __name__ == "__main__":
    main()
