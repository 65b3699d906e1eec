#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: internal_fabric
short_description: The steps of the roles (private)
version_added: 0.1.0
description:
  - Use the roles or the playbooks. This action runs on the controller, and can change in any release.
author: The ibfabric.core maintainers (!UNKNOWN)
options:
  step: {description: What to do., type: str, required: true}
  action: {description: The playbook that the step belongs to., type: str}
  phase: {description: The phase of the rollout to carry out., type: dict}
  role: {description: The role to apply by itself., type: str}
  for_twin: {description: Whether to collect what a twin needs too., type: bool}
"""

EXAMPLES = r"""
- name: Plan
  ansible.builtin.import_playbook: ibfabric.core.plan
"""

RETURN = ""
