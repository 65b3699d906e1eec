#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ufm_partition
short_description: Manage InfiniBand partitions through NVIDIA UFM's REST API
version_added: 0.2.0
description:
  - Takes the partitions of M(ibfabric.core.ib_partition), sends the requests that make up the difference, and reads
    the partition back after each.
  - UFM has no transactions, so a list of partitions takes several requests. All that take access away come before any
    that gives it. After a failure, run the task again.
  - It has been tested on an emulator only, never on a real UFM.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._ufm
  - ibfabric.core._partition.many
  - ibfabric.core._partition.one
options:
  url:
    description: UFM's address, such as V(https://ufm.example.org). Plain HTTP is refused, and no redirect is followed.
    type: str
    required: true
notes:
  - The API cannot set keywords as members, O(members.both), O(scope), O(q_key), O(tclass), O(flow_label),
    O(multicast_groups), an O(mtu) below 2048, or a O(rate_gbps) of 28, 50 or above 300. These are refused before any
    write. The role C(ibfabric.core.ufm) can set them through a file.
  - The API cannot change the default partition. It may be listed, and the task fails unless it is already as asked.
  - UFM names partitions itself, so O(name) appears only in messages.
  - A new partition gets OpenSM's defaults, not UFM's, so that one list means the same on both.
  - A partition without members is kept from UFM 6.15 on, but forgets O(index0). Earlier releases cannot hold one.
seealso:
  - module: ibfabric.core.ib_partition
"""

EXAMPLES = r"""
- name: Create two tenants, provided that the default partition isolates them
  ibfabric.core.ufm_partition:
    url: https://ufm.example.org
    token: "{{ vault_ufm_token }}"
    ca_path: /etc/pki/site-ca.pem
    partitions:
      - pkey: 0x7fff
        members: {limited: [ALL], full: [SELF]}
      - pkey: 0x10
        index0: true
        ipoib: true
        mtu: 4096
        rate_gbps: 100
        members: {full: ["0x0002c90300a00011", "0x0002c90300a00021"]}
      - pkey: 0x20
        index0: true
        members: {full: ["0x0002c90300a00031", "0x0002c90300a00041"]}
  delegate_to: localhost

- name: Add one port, and leave the rest as it is
  ibfabric.core.ufm_partition:
    url: https://ufm.example.org
    username: ansible
    password: "{{ vault_ufm_password }}"
    pkey: 0x10
    members_mode: add
    members: {limited: ["0x0002c90300a00051"]}
  delegate_to: localhost
"""

RETURN = r"""
partitions:
  description: All of UFM's partitions after the change, in the shape of O(partitions) and with UFM's names.
  returned: success
  type: list
  elements: dict
commands:
  description: One line for each write request. After a failure, those that were confirmed.
  returned: on success, and after a failure midway
  type: list
  elements: str
  sample: ["POST 0x0010: add 0x0002c90300a00051 as limited"]
pending_commands:
  description: The requests that were not confirmed.
  returned: after a failure midway
  type: list
  elements: str
restart_required:
  description: Whether this run changes a multicast group, which keeps its old settings until UFM restarts.
  returned: success
  type: bool
restart_pkeys:
  description: The partitions of those groups.
  returned: success
  type: list
  elements: str
  sample: ["0x0010"]
status:
  description: The HTTP status.
  returned: when UFM refuses a request
  type: int
"""

from ..module_utils._module import hiding, partition_module, run
from ..module_utils._ufm.login import secret_options
from ..module_utils._ufm.tasks import CONNECTION_OPTIONS, edit_ufm_partitions


def main() -> None:
    own_options = {**CONNECTION_OPTIONS, "url": {"type": "str", "required": True}}
    module = partition_module(own_options)
    run(module, hiding(module, secret_options(module.params), edit_ufm_partitions))


if __name__ == "__main__":
    main()
