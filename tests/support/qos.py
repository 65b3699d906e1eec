"""Policies for tests, and paths and lanes as infiniband-diags reads them."""

import os
import re
import signal
import subprocess

from support.labs import DEFAULT_RULE, host, wait_until

TENANTS = (
    f"{DEFAULT_RULE}blue=0x10 : {host(1)}=full, {host(2)}=full;\n"
    f"green=0x20 : {host(3)}=full, {host(4)}=full, {host(5)}=limited;\n"
)
HAND_WRITTEN = "qos-ulps\n  default : 1\n  ipoib, pkey 0x8010 : 2 # blue\n  any, pkey 0x20 : 3\nend-qos-ulps\n"
FULL_GRAMMAR = f"""port-groups
port-group
name: Storage
use: targets: 2, or sl: 3 - "any" * # remark
port-guid: {host(1)}-{host(2)}, 0x5
port-name: node0001 mlx5_0/P1
partition: blue, green
pkey: 0x10-0x8020
node-type: ca, Self
end-port-group
end-port-groups
qos-setup
vlarb-tables
vlarb-scope
group: Storage
vlarb-high: 0:255, 1:127
vl-high-limit: 10
end-vlarb-scope
end-vlarb-tables
sl2vl-tables
sl2vl-scope
across: Storage
from: *
to: 1, 3-5
sl2vl-table: 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,7
end-sl2vl-scope
end-sl2vl-tables
end-qos-setup
qos-levels
qos-level
name: DEFAULT
sl: 1
end-qos-level
qos-level
name: "fast lane"
sl : 2
mtu-limit: 4
rate-limit: 22
packet-life: 12
path-bits: 2, 4-8
end-qos-level
end-qos-levels
qos-match-rules
qos-match-rule
source: storage
qos-class: 7-9, 11
service-id: 22
pkey: 0x99
qos-level-name: "Fast Lane"
end-qos-match-rule
end-qos-match-rules
qos-ulps
SDP, port-num 30000 : 1
rds : 2
IPoIB, pkey 0x10, 0x20 : 3
any, source-target-port-guid {host(1)} : 4
end-qos-ulps
"""
EVERYTHING = {
    "levels": [
        {"name": "Default", "sl": 1},
        {"name": "qos-level", "sl": 4, "mtu": 1024, "rate_gbps": 5, "packet_life": 12},
        {"name": "0x10", "sl": 5, "pkeys": [0x20]},
    ],
    "port_groups": [
        {"name": "servers", "members": [host(3)]},
        {"name": "all", "members": ["self", "ALL_ROUTERS"], "pkeys": ["0x8020"]},
    ],
    "rules": [
        {"level": "qos-level", "sources": ["all"], "destinations": "SERVERS"},
        {"level": "0x10", "qos_classes": ["7-9"], "service_ids": [0x1234]},
    ],
    "protocols": [
        {"protocol": "sdp", "service_ports": ["3000-3010"], "sl": 6},
        {"protocol": "rds", "sl": 7},
        {"protocol": "iser", "sl": 8},
        {"protocol": "srp", "target_ports": [host(5)], "sl": 9},
        {"protocol": "any", "source_ports": [host(2)], "sl": 10},
        {"protocol": "ipoib", "pkeys": [0x10], "sl": 2},
    ],
    "sl2vl": [0, 1, 2, 3, 4, 5, 6, 7, 7, 6, 5, 4, 3, 2, 9, 15],
    "vlarb_low": [{"vl": 0, "weight": 64}, {"vl": 1, "weight": 192}],
    "high_limit": 4,
    "port_types": {"switch_ports": {"sl2vl": [1] * 16, "vlarb_high": [{"vl": 2, "weight": 9}]}},
}


def on_key(pkey, sl):
    return {"protocols": [{"protocol": "ipoib", "pkeys": [pkey], "sl": sl}]}


def sweep_by_hand(manager):
    (manager.folder / "opensm-subnet.lst").unlink()
    os.kill(manager.pid, signal.SIGHUP)
    wait_until(lambda: manager.has_swept)


def path(manager, source, destination, pkey, *criteria):
    lids = manager.lids()
    ends = f"{lids[host(source)]}:{lids[host(destination)]}"
    command = [manager.folder / "run", "saquery", "-p", "--src-to-dst", ends, "--pkey", hex(pkey | 0x8000), *criteria]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return {name: int(value, 16) for name, value in re.findall(r"(\w+)\.+(0x\w+)", output)}


def lanes(manager, guid, *port):
    last_row = manager.tool("smpquery", "sl2vl", manager.lids()[guid], *port).splitlines()[-1]
    return [int(lane) for lane in re.findall(r"\|\s*(\d+)", last_row)]
