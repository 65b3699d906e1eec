#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ib_fabric_info
short_description: Read the live InfiniBand fabric
version_added: 0.2.0
description:
  - Reads nodes, ports, links, subnet managers, partitions, multicast groups, services, event subscriptions, routes
    and forwarding tables from the fabric. It changes nothing.
  - It runs as root on any host of the subnet, whichever subnet manager that has. The master's host sees the most.
  - What does not answer, or is cut short or hidden by the subnet administrator (SA), is listed in RV(incomplete), and
    does not fail the task.
author: The ibfabric.core maintainers (!UNKNOWN)
requirements:
  - infiniband-diags, for its libraries
extends_documentation_fragment:
  - ibfabric.core._opensm
  - ibfabric.core._opensm.config_file
options:
  gather_subset:
    description:
      - What to read. Each subset is returned under its own name.
      - The subsets are V(local_adapters), V(nodes), V(ports), V(links), V(subnet_managers), V(partitions),
        V(multicast_groups), V(services), V(subscriptions), V(route), V(linear_forwarding) and V(multicast_forwarding).
      - V(all) is all of them, and V(!ports) leaves one out. V(all) has V(route) only with O(route_to).
      - By default V(nodes), V(links) and V(subnet_managers), and V(route) with O(route_to).
    type: list
    elements: str
  port_guid:
    description:
      - The local port to look from, and so the subnet.
      - By default that of this host's OpenSM, or else the first connected InfiniBand port.
    type: raw
  m_key:
    description:
      - The ports' M_Key. By default the one in the options of the OpenSM on that port, in O(config_file), or in the
        distribution's options file.
    type: raw
  sa_key:
    description:
      - The key for which the SA shows the members of groups and the queue pairs of subscribers.
      - It defaults like O(m_key). V(0) asks without a key.
    type: raw
  sa_timeout:
    description: Seconds to wait for a reply from the SA. A wrong O(sa_key) costs this once.
    type: int
    default: 10
  topology:
    description:
      - A topology file, or the saved output of C(ibnetdiscover), on the host that the task runs on.
      - A link that it has is degraded when it is slower than it says. Any other link is degraded when it is slower than
        the best that both of its ends support, up to 4x. One lane at XDR is a whole plane, and not degraded.
    type: path
  topology_data:
    description: Private. Where the host has no PyYAML, the task's action reads O(topology) for it.
    type: str
    version_added: 0.3.0
  route_from:
    description: The port GUID or LID at which the route starts. By default the local port.
    type: raw
  route_to:
    description: The port GUID or LID at which the route ends. A GUID stands for the port's first LID.
    type: raw
  switches:
    description:
      - The node GUIDs of the switches whose forwarding tables are read. By default all.
      - Linear tables with more than 1,000,000 entries together are refused.
    type: list
    elements: raw
notes:
  - Results never hold an M_Key, an SM key, the SA key or a service's key.
  - Whoever has root on the task's host can read O(m_key) and O(sa_key), so never send them to a tenant's host.
  - A link that is down is not in RV(links), even if O(topology) has it.
  - Descriptions and service names are whatever their hosts claim.
  - It has been tested only against OpenSM on the simulator ibsim.
seealso:
  - module: ibfabric.core.ib_partition_info
  - module: ibfabric.core.opensm_info
"""

EXAMPLES = r"""
- name: Read the links
  ibfabric.core.ib_fabric_info:
    gather_subset: [links]
  register: fabric

- name: Fail on a link that is up but slow, or on a partial view
  ansible.builtin.assert:
    that:
      - fabric.complete
      - fabric.links | selectattr('degraded') | length == 0

- name: Trace the route between two hosts
  ibfabric.core.ib_fabric_info:
    gather_subset: [route]
    route_from: "{{ query('ibfabric.core.ports', 'gpu001:mlx5_0') | first }}"
    route_to: "{{ query('ibfabric.core.ports', 'stor1:mlx5_0') | first }}"

- name: Read multicast groups and their members from a trusted host that has no OpenSM
  ibfabric.core.ib_fabric_info:
    gather_subset: [multicast_groups]
    m_key: "{{ vault_m_key }}"
    sa_key: "{{ vault_sa_key }}"
"""

RETURN = r"""
complete:
  description: Whether RV(incomplete) is empty.
  returned: success
  type: bool
incomplete:
  description: Each reason for which a subset may lack something.
  returned: success
  type: list
  elements: dict
  contains:
    subset:
      description: The subset.
      type: str
    reason:
      description: V(no_answer), V(cut_short), V(hidden) or V(refused).
      type: str
    message:
      description: What is missing, and how to get it.
      type: str
port_guid:
  description: The local port that was used.
  returned: for any subset but V(local_adapters)
  type: str
local_adapters:
  description: This host's RDMA devices, those with Ethernet ports too.
  returned: when asked for
  type: list
  elements: dict
  sample:
    - device: mlx5_0
      model: MT4123
      firmware: 20.39.1002
      node_guid: "0x0002c90300a00000"
      system_image_guid: "0x0002c90300a00000"
      ports:
        - {number: 1, guid: "0x0002c90300a00001", link_layer: InfiniBand, state: active, physical_state: link_up,
           rate_gbps: 200, lid: 1, lmc: 0, sm_lid: 1}
nodes:
  description: The nodes, by GUID. The kind is V(adapter), V(switch) or V(router).
  returned: when asked for
  type: list
  elements: dict
  sample:
    - guid: "0x0002c90300a00010"
      kind: adapter
      description: gpu001 mlx5_0
      port_count: 1
      port_guids: ["0x0002c90300a00011"]
      pkey_capacity: 128
      system_image_guid: "0x0002c90300a00010"
      vendor_id: "0x0002c9"
      device_id: "0x101b"
      revision: "0x00000000"
ports:
  description:
    - All ports of switches, and the ports of adapters and routers that are cabled to this subnet.
    - The state is V(down), V(init), V(armed) or V(active). The physical state is V(sleep), V(polling), V(disabled),
      V(training), V(link_up), V(recovery), V(test) or V(unknown).
    - Width, speed, MTU and the number of VLs are null for a port that is down.
    - A switch's outer ports have no GUID, and show the addresses of its port 0.
    - An XDR port is listed once, with the values of its first plane. C(planes) has the C(port), C(state),
      C(physical_state), C(width) and C(speed) of each, and C(rate_gbps) is their sum.
  returned: when asked for
  type: list
  elements: dict
  sample:
    - node_guid: "0x0002c90300a00010"
      description: gpu001 mlx5_0
      kind: adapter
      port: 1
      port_guid: "0x0002c90300a00011"
      state: active
      physical_state: link_up
      lid: 5
      lmc: 0
      sm_lid: 1
      sm_sl: 0
      gid_prefix: "0xfe80000000000000"
      capability_mask: "0x2651e848"
      capability_mask2: "0x0032"
      rate_gbps: 200
      planes: []
      width: 4x
      widths_enabled: [1x, 2x, 4x]
      widths_supported: [1x, 2x, 4x]
      speed: HDR
      speeds_enabled: [SDR, EDR, HDR]
      speeds_supported: [SDR, EDR, HDR]
      mtu: 4096
      mtu_supported: 4096
      vls: 4
      vls_supported: 4
      vl_high_limit: 0
      vl_stall_count: 0
      hoq_lifetime: 31
      subnet_timeout: 18
      enforces_inbound: false
      enforces_outbound: false
      m_key_protection_level: 0
      m_key_lease_period: 0
      m_key_violations: 0
      p_key_violations: 0
      q_key_violations: 0
links:
  description: Each cable once, and each plane of an XDR port. O(topology) says when one counts as degraded.
  returned: when asked for
  type: list
  elements: dict
  sample:
    - a: {node_guid: "0x0002c90200b00000", description: leaf0, kind: switch, port: 2, port_guid: null}
      b: {node_guid: "0x0002c90300a00010", description: gpu001 mlx5_0, kind: adapter, port: 1,
          port_guid: "0x0002c90300a00011"}
      state: active
      speed: 1xHDR
      rate_gbps: 50
      expected_speed: 4xHDR
      degraded: true
subnet_managers:
  description:
    - The state is V(master), V(standby), V(discovering) or V(inactive).
    - State, priority and activity are null for a manager that does not answer.
  returned: when asked for
  type: list
  elements: dict
  sample:
    - {port_guid: "0x0002c90300a00001", description: sm1 mlx5_0, lid: 1, state: master, priority: 14,
       activity_count: 51234}
partitions:
  description:
    - The partitions as the ports' P_Key tables have them, and the ports that have each key in slot 0.
    - Names are only in the subnet manager's file.
  returned: when asked for
  type: list
  elements: dict
  sample:
    - pkey: "0x0010"
      members: {full: ["0x0002c90300a00011"], limited: ["0x0002c90300a00021"], both: []}
      index0: ["0x0002c90300a00011"]
multicast_groups:
  description:
    - The groups in the local port's partitions. Their members are null without the right O(sa_key).
    - The join states are V(full), V(non_member), V(send_only) and V(send_only_full).
  returned: when asked for
  type: list
  elements: dict
  sample:
    - mgid: "ff12:401b:ffff::ffff:ffff"
      mlid: 49152
      pkey: "0x7fff"
      q_key: "0x0b1b"
      mtu: 2048
      rate_gbps: 10
      sl: 0
      scope: 2
      tclass: 0
      flow_label: 0
      hop_limit: 0
      packet_lifetime: 18
      members:
        - {gid: "fe80::2:c903:a0:11", port_guid: "0x0002c90300a00011", join_states: [full], proxy_join: false}
services:
  description:
    - The services in the local port's partitions. The lease is in seconds, and null when it never ends.
    - The data is the record's 64 bytes in hex.
  returned: when asked for
  type: list
  elements: dict
  sample:
    - {name: storage, id: "0x1000000000000001", gid: "fe80::2:c903:a0:11", port_guid: "0x0002c90300a00011",
       pkey: "0x7fff", lease: null, data: "0x0100..."}
subscriptions:
  description:
    - The event subscriptions of the ports that the local port can reach.
    - Generic ones have a trap number and a producer, and the others a vendor and a device. A null trap number, device,
      GID or range of LIDs means any.
    - The queue pair is null without the right O(sa_key).
  returned: when asked for
  type: list
  elements: dict
  sample:
    - {gid: "fe80::2:c903:a0:11", port_guid: "0x0002c90300a00011", qpn: 1, response_time: 18, type: all, generic: true,
       trap_number: 64, producer: class_manager, vendor_id: null, device_id: null, about_gid: null, about_lids: null}
route:
  description:
    - The cables that a packet takes, by the switches' tables. Partitions are not considered.
    - For a route that does not arrive, the hops end where the problem is.
  returned: when asked for
  type: dict
  sample:
    source: "0x0002c90300a00001"
    destination: "0x0002c90200b00000"
    destination_lid: 2
    arrives: true
    problem: null
    hops:
      - from: {node_guid: "0x0002c90300a00000", description: sm1 mlx5_0, kind: adapter, port: 1,
               port_guid: "0x0002c90300a00001"}
        to: {node_guid: "0x0002c90200b00000", description: leaf0, kind: switch, port: 1, port_guid: null}
        speed: 4xHDR
linear_forwarding:
  description: For each switch, the LIDs that leave by each port. The entries are null if it does not answer.
  returned: when asked for
  type: list
  elements: dict
  sample:
    - {node_guid: "0x0002c90200b00000", description: leaf0, entries: [{port: 0, lids: [2]}, {port: 21, lids: [3, 7]}]}
multicast_forwarding:
  description: For each switch, the ports that get each multicast LID. The entries are null if it does not answer.
  returned: when asked for
  type: list
  elements: dict
  sample:
    - {node_guid: "0x0002c90200b00000", description: leaf0, entries: [{mlid: 49152, ports: [2, 21]}]}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._info.local_port import KEY_OPTIONS
from ..module_utils._info.task import gather
from ..module_utils._module import DAEMON_OPTIONS, hiding, run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **DAEMON_OPTIONS,
            "gather_subset": {"type": "list", "elements": "str"},
            "port_guid": {"type": "raw"},
            "m_key": {"type": "raw", "no_log": True},
            "sa_key": {"type": "raw", "no_log": True},
            "sa_timeout": {"type": "int", "default": 10},
            "topology": {"type": "path"},
            "topology_data": {"type": "str"},
            "route_from": {"type": "raw"},
            "route_to": {"type": "raw"},
            "switches": {"type": "list", "elements": "raw"},
        },
        supports_check_mode=True,
    )
    run(module, hiding(module, KEY_OPTIONS, gather))


if __name__ == "__main__":
    main()
