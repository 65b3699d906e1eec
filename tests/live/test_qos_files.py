"""Our reading of a policy file against OpenSM's: both load it, or both drop it."""

import random
import re

from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import read
from ansible_collections.ibfabric.core.plugins.module_utils._formats.qos.reading import read_policy
from ansible_collections.ibfabric.core.plugins.module_utils._model.qos.checks import lacks
from support.labs import host
from support.modules import SHARED
from support.qos import FULL_GRAMMAR, HAND_WRITTEN, TENANTS, sweep_by_hand

PARTITIONS = f"{TENANTS}lonely=0x30 : {host(1)}=full, ALL_SWITCHES=limited;\n"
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
