#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ib_partition
short_description: Manage InfiniBand partitions in OpenSM's partitions.conf
version_added: 0.1.0
description:
  - Edits the rules of the partitions that change. Comments, order, spelling and unknown flags stay.
  - Reads the result as OpenSM will, and writes it only if it means what was asked. After any error in this file,
    OpenSM makes every port a full member of the default partition.
  - Sends no signal. Notify a handler that runs M(ibfabric.core.opensm_sweep), which also verifies the ports.
  - Also reports a change while the running OpenSM has not loaded the file, so a handler that was missed runs the next
    time. To tell, a task that has nothing to edit reads the ports, unless the daemon started after the last write.
  - Warns if no running OpenSM reads the file, and names the one that it does read.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._opensm
  - ibfabric.core._opensm.diff
  - ibfabric.core._opensm.config_file
  - ibfabric.core._opensm.backup
  - ibfabric.core._opensm.lock
  - ibfabric.core._partition.many
  - ibfabric.core._partition.one
options:
  path:
    description: The partitions file. By default the one that the running OpenSM reads, or else the distribution's.
    type: path
  fragment:
    description:
      - The file is only part of the configuration, like UFM's C(partitions.conf.user_ext).
      - It may then be empty, and gets no rule for the default partition unless that is listed.
      - No daemon is expected to read it, so there is no warning about that.
    type: bool
    default: false
  if_checksum:
    description:
      - Fail unless the file still has this RV(checksum), as returned by M(ibfabric.core.ib_partition_info).
      - Use it when the members were worked out from an earlier reading, so that an old view cannot undo a newer change.
    type: str
notes:
  - A new file keeps the default partition as it is without one, where all ports can talk. Tenants are isolated only
    once C(0x7fff) has V(ALL) as limited and V(SELF) as full members.
  - An edit changes the table of no port that it does not name, whichever port is V(SELF). One that would is refused.
  - A change that would cost the subnet manager its full membership of the default partition is refused.
  - While the option C(qos) is on, removing a partition that the QoS policy names is refused. So is leaving fewer than
    two full members where the policy has an C(ipoib) line, because OpenSM would then drop the whole policy.
  - A file that OpenSM rejects is mended if its meaning is plain, as with CRLF line ends, a byte-order mark, a lone
    semicolon or an overlong line. Otherwise the task fails and names the line. With O(exclusive) and
    O(managed_pkeys=all) such a file is replaced, and always backed up.
  - Any link event makes OpenSM read the file, so a change can take effect before the signal.
seealso:
  - module: ibfabric.core.ib_partition_info
  - module: ibfabric.core.opensm_sweep
"""

EXAMPLES = r"""
- name: Isolate two tenants
  ibfabric.core.ib_partition:
    partitions:
      - pkey: 0x7fff
        members: {limited: [ALL], full: [SELF]}
      - pkey: 0x10
        name: blue
        index0: true
        ipoib: true
        mtu: 4096
        rate_gbps: 100
        members: {full: ["0x0002c90300a00011", "0x0002c90300a00021"]}
      - pkey: 0x20
        name: green
        index0: true
        members: {full: ["0x0002c90300a00031", "0x0002c90300a00041"]}
  notify: Sweep

- name: Add one port, and leave the rest as it is
  ibfabric.core.ib_partition:
    pkey: 0x10
    members_mode: add
    members: {full: ["00:02:c9:03:00:a0:00:51"]}
  notify: Sweep

- name: Move a port between tenants in one write
  ibfabric.core.ib_partition:
    partitions:
      - {pkey: 0x10, members_mode: remove, members: {full: ["0x0002c90300a00051"]}}
      - {pkey: 0x20, members_mode: add, members: {full: ["0x0002c90300a00051"]}}
  notify: Sweep

- name: Own the keys up to 0xfff, and leave the others to the scheduler
  ibfabric.core.ib_partition:
    exclusive: true
    managed_pkeys: 0x1-0xfff
    partitions: "{{ tenants }}"
  notify: Sweep
"""

RETURN = r"""
partitions:
  description: All partitions after the change, as M(ibfabric.core.ib_partition_info) returns them.
  returned: success
  type: list
  elements: dict
restart_required:
  description:
    - Whether a multicast group has to change, which SIGHUP cannot do.
    - While an OpenSM reads the file, this stays true on later runs until it restarts or the change is reverted.
  returned: success
  type: bool
restart_pkeys:
  description: The partitions whose groups wait for the restart.
  returned: success
  type: list
  elements: str
  sample: ["0x0010"]
sweep_required:
  description: Whether this or an earlier write, to any of the daemon's files, waits for M(ibfabric.core.opensm_sweep).
  returned: success
  type: bool
path:
  description: The partitions file.
  returned: success
  type: str
checksum:
  description: The SHA-256 of the file after the change, or V(absent).
  returned: success
  type: str
backup_file:
  description: The copy of the previous file.
  returned: when a backup was made
  type: str
line:
  description: The line that OpenSM rejects.
  returned: when the existing file cannot be read
  type: int
"""

from ..module_utils._module import DAEMON_OPTIONS, WRITE_OPTIONS, partition_module, run
from ..module_utils._opensm.modules.ib_partition import edit_partitions_file


def main() -> None:
    own_options = {
        **DAEMON_OPTIONS,
        **WRITE_OPTIONS,
        "path": {"type": "path"},
        "fragment": {"type": "bool", "default": False},
        "if_checksum": {"type": "str"},
    }
    run(partition_module(own_options), edit_partitions_file)


if __name__ == "__main__":
    main()
