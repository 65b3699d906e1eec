#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: opensm_sweep
short_description: Make OpenSM apply its files, and prove it by reading the ports
version_added: 0.1.0
description:
  - Sends SIGHUP to one OpenSM, and waits until the P_Key table of every port is the one that its partitions file
    asks for. It does not depend on OpenSM's log.
  - After a mismatch it signals once more. If that does not help, it fails with the ports and the likely cause.
  - While the option C(qos) is on, it waits for the end of the sweep, and also verifies path records and the ports'
    SL-to-VL and arbitration tables. A difference there is a failure if M(ibfabric.core.opensm_qos_policy) or the role
    wrote the policy file, and otherwise a warning.
  - A standby gets the signal too, but programs no port, so there is nothing to verify. That is no failure.
  - It always reports a change, so use it as a handler. In check mode it sends no signal, and returns and shows the
    ports whose tables differ.
author: The ibfabric.core maintainers (!UNKNOWN)
requirements:
  - libibmad and libibumad, which come with infiniband-diags
extends_documentation_fragment:
  - ibfabric.core._opensm
  - ibfabric.core._opensm.diff
  - ibfabric.core._opensm.config_file
  - ibfabric.core._opensm.lock
options:
  port_guid:
    description: The daemon's port, where several daemons share one options file, as they do on Debian.
    type: raw
  verify:
    description: Read the ports. With V(false) the signal is only sent.
    type: bool
    default: true
  timeout:
    description: Seconds to wait for the tables.
    type: int
    default: 120
notes:
  - O(config_file) may also be the daemon's partitions file.
  - No signal is sent while OpenSM would reject the partitions file.
  - Each port is read with the M_Key that OpenSM has recorded for it, or else with the one that the ports share.
  - A port that is off is not on the fabric, and no failure.
  - A host that has a link and does not answer is a failure only if its table has changed since it was last read, or
    may have. Otherwise it is listed in RV(silent_ports), with a warning. It is never waited for.
seealso:
  - module: ibfabric.core.ib_partition
  - module: ibfabric.core.opensm_config
  - module: ibfabric.core.opensm_qos_policy
"""

EXAMPLES = r"""
- name: Sweep
  ibfabric.core.opensm_sweep:

- name: Sweep the second subnet only
  ibfabric.core.opensm_sweep:
    config_file: /etc/opensm/storage/opensm.conf
    timeout: 300

- name: Look for ports that differ from the file, without a signal
  ibfabric.core.opensm_sweep:
  check_mode: true
  register: tables
  failed_when: tables.mismatches | length > 0
"""

RETURN = r"""
sm_state:
  description: V(master), V(standby), V(discovering) or V(inactive), or V(unknown) if it was not asked or is silent.
  returned: success, and after a timeout or mismatch
  type: str
ports_verified:
  description: How many ports have the predicted table. That counts adapters, routers and port 0 of each switch.
  returned: success, and after a timeout or mismatch
  type: int
mismatches:
  description: The first 1,000 ports whose tables differ.
  returned: success, and after a timeout or mismatch
  type: list
  elements: dict
  contains:
    port_guid:
      description: The port.
      type: str
    description:
      description: What its node calls itself.
      type: str
    expected:
      description: The key at index 0, or V(0x0000) for none, and then the other keys in order of value.
      type: list
      elements: str
    actual:
      description: The same as read from the port, or null if it did not answer.
      type: list
      elements: str
silent_ports:
  description: The ports that have a link and did not answer, by GUID where it is known, and by their switch port.
  returned: success, and after a timeout or mismatch
  type: list
  elements: str
  version_added: 0.3.0
paths_verified:
  description: How many path records have the SL and limits that the QoS policy gives them.
  returned: success, and after a mismatch in QoS
  type: int
  version_added: 0.2.0
lanes_verified:
  description: How many ports, those of switches included, have the configured SL-to-VL and arbitration tables.
  returned: success, and after a mismatch in QoS
  type: int
  version_added: 0.2.0
qos_mismatches:
  description: About the first 200 differences in QoS.
  returned: success, and after a mismatch in QoS
  type: list
  elements: dict
  version_added: 0.2.0
  contains:
    kind:
      description: One of V(policy), V(path), V(sl2vl), V(vlarb_high) and V(vlarb_low).
      type: str
    where:
      description: The path or the port.
      type: str
    expected:
      description: What OpenSM's files ask for.
      type: str
    actual:
      description: What was read.
      type: str
signals_sent:
  description: How often SIGHUP was sent.
  returned: success, and after a timeout or mismatch
  type: int
pid:
  description: The daemon's process id.
  returned: success, and after a timeout or mismatch
  type: int
cause:
  description: One of V(no_daemon), V(rejected), V(died), V(timeout) and V(mismatch).
  returned: after a failure of one of these kinds
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import DAEMON_OPTIONS, LOCK_OPTIONS, run
from ..module_utils._opensm.modules.opensm_sweep import sweep_and_verify


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **DAEMON_OPTIONS,
            **LOCK_OPTIONS,
            "port_guid": {"type": "raw"},
            "verify": {"type": "bool", "default": True},
            "timeout": {"type": "int", "default": 120},
        },
        supports_check_mode=True,
    )
    run(module, sweep_and_verify)


if __name__ == "__main__":
    main()
