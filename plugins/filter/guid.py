# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: guid
short_description: Write a GUID in one spelling
version_added: 0.1.0
description:
  - Takes a GUID in any spelling that the collection's modules take, and fails on those that they refuse.
author: The ibfabric.core maintainers (!UNKNOWN)
options:
  _input:
    description: A GUID, with or without C(0x), leading zeros or colons.
    type: raw
    required: true
"""

EXAMPLES = r"""
port: "{{ '00:02:C9:03:00:A0:00:11' | ibfabric.core.guid }}"  # 0x0002c90300a00011
"""

RETURN = r"""
_value:
  description: C(0x) and sixteen hex digits in lower case.
  type: str
"""

from collections.abc import Callable

from ansible.errors import AnsibleFilterError

from ..module_utils._model.errors import FabricError
from ..module_utils._model.values import format_guid, parse_guid


def guid(value: object) -> str:
    try:
        return format_guid(parse_guid(value))
    except FabricError as error:
        raise AnsibleFilterError(str(error)) from None


class FilterModule:
    def filters(self) -> dict[str, Callable[[object], str]]:
        return {"guid": guid}
