"""Our reading of a policy file against OpenSM's: both load it, or both drop it."""

import random
import re

from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import read
from ansible_collections.ibfabric.core.plugins.module_utils._formats.qos.reading import read_policy
from ansible_collections.ibfabric.core.plugins.module_utils._model.qos.checks import lacks
from support.labs import host
from support.modules import SHARED
from support.qos import HAND_WRITTEN, TENANTS, sweep_by_hand

PARTITIONS = f"{TENANTS}lonely=0x30 : {host(1)}=full, ALL_SWITCHES=limited;\n"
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
CASES = [
    FULL_GRAMMAR,
    HAND_WRITTEN,
    "",
    "qos-ulps\nend-qos-ulps\n",
    "qos-ulps default : 1 end-qos-ulps",
    HAND_WRITTEN + "# no line end",
    HAND_WRITTEN.replace("\n", "\r\n"),
    "\ufeff" + HAND_WRITTEN,
    *(HAND_WRITTEN.replace("0x8010", key) for key in ("0x11", "0x30", "0x10-0x20", "0x7fff", "16")),
    HAND_WRITTEN.replace("0x20", "0x21"),
    HAND_WRITTEN.replace(": 3", ": 16"),
    FULL_GRAMMAR.replace("rate-limit: 22", "rate-limit: 23"),
    FULL_GRAMMAR.replace("name: Storage", "name: Storage qos-level"),
    FULL_GRAMMAR.replace("/P1", ""),
]


def damaged(seed):
    chance, lines = random.Random(seed), FULL_GRAMMAR.splitlines(keepends=True)
    place = chance.randrange(len(lines))
    line = lines[place]
    lines[place] = chance.choice(
        ["", line * 2, line.upper(), line.rstrip() + " ", line.replace(":", "", 1), line + chance.choice(lines)]
    )
    return "".join(lines)


def test_opensm_drops_exactly_the_files_that_we_say_it_drops(start_lab, pytestconfig):
    manager = start_lab(partitions=PARTITIONS, options={"qos": True}).master
    manager.module("opensm_sweep")  # It returns once no sweep from the start is under way.
    partitions = read(PARTITIONS.encode()).partitions
    first = pytestconfig.getoption("first_seed")
    cases = [*CASES, *map(damaged, range(first, first + pytestconfig.getoption("cases") // 6))]
    cases += [file.read_text() for file in sorted((SHARED / "corpus" / "qos").glob("*"))]
    outcomes = []
    for text in cases:
        # OpenSM's scanner keeps the state in which the last file left it, until a line ends.
        content = (text if text.startswith("\ufeff") else f"\n{text}").encode()
        (manager.folder / "qos-policy.conf").write_bytes(content)
        seen = len(manager.log)
        sweep_by_hand(manager)
        is_dropped = re.search("ERR AC0[34]", manager.log[seen:]) is not None
        policy = read_policy(content, highest_rate=22).policy
        assert is_dropped == (not policy or any(lack.drops_policy for lack in lacks(policy, partitions))), text
        outcomes.append(is_dropped)
    assert 5 < sum(outcomes) < len(outcomes) - 5
