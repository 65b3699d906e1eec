#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ib_partition_info
short_description: Read the partitions in OpenSM's partitions.conf
version_added: 0.1.0
description:
  - Reads the file as OpenSM does, and reports what it would reject or read differently from how it looks.
  - For a missing or rejected file it returns what OpenSM then runs, a default partition with every port a full member.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._opensm
  - ibfabric.core._opensm.config_file
options:
  path:
    description: The partitions file. By default the one that the running OpenSM reads, or else the distribution's.
    type: path
  fragment:
    description: The file is only part of the configuration. It may be empty, and implies no default partition.
    type: bool
    default: false
seealso:
  - module: ibfabric.core.ib_partition
"""

EXAMPLES = r"""
- name: Read the partitions
  ibfabric.core.ib_partition_info:
  register: current
  failed_when: current.rejected

- name: Show the full members of 0x0010
  ansible.builtin.debug:
    msg: "{{ (current.partitions | selectattr('pkey', 'eq', '0x0010') | first).members.full }}"
"""

RETURN = r"""
partitions:
  description:
    - The partitions in the file's order, with all rules of one key merged.
    - Each has the fields of O(ibfabric.core.ib_partition#module:partitions), and can be given back to that module.
    - A field is null where the file has no valid value for it, as with an unknown rate code.
  returned: success
  type: list
  elements: dict
  sample:
    - pkey: "0x0010"
      name: blue
      members: {full: ["0x0002c90300a00011"], limited: [ALL_SWITCHES], both: []}
      ipoib: true
      index0: true
      mtu: 4096
      rate_gbps: 100
      sl: 0
      scope: 2
      q_key: "0x0000"
      tclass: 0
      flow_label: 0
      multicast_groups: [{mgid: "ff12:401b::16"}]
findings:
  description: What OpenSM rejects or misreads, by line.
  returned: success
  type: list
  elements: dict
  contains:
    id:
      description: The kind of finding, which stays the same between releases.
      type: str
      sample: bad-group-code
    severity:
      description: V(error) if OpenSM rejects the file, otherwise V(warning).
      type: str
    line:
      description: The line in the file.
      type: int
    message:
      description: What is wrong, and how to mend it.
      type: str
rejected:
  description: Whether OpenSM drops the whole file, and so runs the fabric without isolation.
  returned: success
  type: bool
exists:
  description: Whether the file exists.
  returned: success
  type: bool
path:
  description: The partitions file.
  returned: success
  type: str
checksum:
  description: The file's SHA-256, or V(absent), for O(ibfabric.core.ib_partition#module:if_checksum).
  returned: success
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import DAEMON_OPTIONS, run
from ..module_utils._opensm.modules.ib_partition_info import read_partitions_file


def main() -> None:
    module = AnsibleModule(
        argument_spec={**DAEMON_OPTIONS, "path": {"type": "path"}, "fragment": {"type": "bool", "default": False}},
        supports_check_mode=True,
    )
    run(module, read_partitions_file)


if __name__ == "__main__":
    main()
