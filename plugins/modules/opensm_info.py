#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: opensm_info
short_description: List a host's RDMA ports and its running OpenSM daemons
version_added: 0.1.0
description:
  - Shows which ports are InfiniBand and which Ethernet. Without a GUID, OpenSM takes the first connected port of
    either kind.
  - Shows which files each daemon reads. It sends nothing to the fabric.
author: The ibfabric.core maintainers (!UNKNOWN)
requirements:
  - libibumad
extends_documentation_fragment:
  - ibfabric.core._opensm
  - ibfabric.core._opensm.config_file
"""

EXAMPLES = r"""
- name: Look at the host
  ibfabric.core.opensm_info:
  register: host

- name: Show its InfiniBand ports
  ansible.builtin.debug:
    msg: "{{ host.local_ports | selectattr('link_layer', 'eq', 'InfiniBand') | map(attribute='guid') }}"
"""

RETURN = r"""
local_ports:
  description:
    - The RDMA ports. The state is V(down), V(init), V(armed) or V(active).
    - One with C(is_sm_disabled) cannot send subnet management packets. On XDR, several share one GUID.
  returned: success
  type: list
  elements: dict
  sample:
    - {device: mlx5_0, number: 1, guid: "0x0e42a1fffe280050", link_layer: Ethernet, state: active, is_sm_disabled: true}
    - {device: smi1, number: 1, guid: "0x0c42a10300280051", link_layer: InfiniBand, state: init, is_sm_disabled: false}
daemons:
  description:
    - The running daemons, or only those that use O(config_file).
    - C(port_guid) is null for one that was given none, and the unit for one that systemd does not run.
    - C(bound_port_guid) is the port that it uses, given or not. It is null where that cannot be told.
  returned: success
  type: list
  elements: dict
  sample:
    - pid: 1412
      config_file: /etc/opensm/opensm.conf
      partitions_file: /etc/opensm/partitions.conf
      port_guid: "0x0c42a10300280051"
      bound_port_guid: "0x0c42a10300280051"
      unit: opensm@0x0c42a10300280051.service
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import DAEMON_OPTIONS, run
from ..module_utils._opensm.modules.opensm_info import describe_host


def main() -> None:
    run(AnsibleModule(argument_spec=DAEMON_OPTIONS, supports_check_mode=True), describe_host)


if __name__ == "__main__":
    main()
