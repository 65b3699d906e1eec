"""An edit changes the table of no port that it does not name, whichever port the subnet manager has."""

import random
from dataclasses import replace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.editing import edit_partitions
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import read
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import parse_intent
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import ADAPTER, SWITCH, EndPort
from support.labs import DEFAULT_RULE, host

HOSTS = [int(host(number), 16) for number in range(6)]  # No file mentions the last.
SWITCH_PORT = 0x0002C90200B00000
PORTS = [*(EndPort(guid, ADAPTER, 64) for guid in HOSTS), EndPort(SWITCH_PORT, SWITCH, 8)]
COVERED = {"ALL": [*HOSTS, SWITCH_PORT], "ALL_CAS": HOSTS, "ALL_SWITCHES": [SWITCH_PORT]}
MEMBERS = [*map(host, range(5)), "SELF", "SELF", *COVERED]
KEYS = [0x10, 0x10, 0x20, 0x7FFF]


def tangled_file(rng):
    """Few keys and ports in many rules, so that mentions override each other."""
    lines = []
    for _rule in range(rng.randint(1, 4)):
        key, flags = rng.choice(KEYS), rng.choice(["", "", ",indx0", ",indx0", ",defmember=full"])
        mentions = [each + rng.choice(["", "=full", "=limited"]) for each in rng.choices(MEMBERS, k=rng.randint(1, 4))]
        lines.append(f"p{key:x}={key:#x}{flags}: {', '.join(mentions)};\n")
    return "".join(lines).encode()


def small_edit(rng, content):
    """An intent, and the members that it names."""
    mode = rng.choice(["add", "add", "remove", "exact", "quarantine"])
    if mode == "quarantine":
        port = rng.choice(HOSTS)
        intent = replace(parse_intent([]), quarantine=frozenset({port}), adapters=frozenset(HOSTS))
        # It adds SELF to a default partition that lacks it, so that the port could still be master.
        return intent, [f"{port:#018x}", *({"SELF"} - read(content).partitions[0x7FFF].members.keys())]
    partition = rng.choice(list(read(content).partitions.values()))
    named, membership = sorted(set(rng.sample(MEMBERS, rng.choice([1, 1, 2])))), rng.choice(["full", "limited"])
    members = {membership: named}
    if mode == "exact":
        listed = partition.describe()["members"]
        members = {kind: [each for each in listed[kind] if each not in named] for kind in listed}
        members[membership] += named[1:] or named
    task = {"pkey": partition.pkey, "members_mode": mode, "members": members}
    if mode == "add" and rng.random() < 0.3:
        task["index0"] = named
    return parse_intent([task]), named


def ports_named(named, manager):
    covered = {**COVERED, "SELF": [manager]}
    return {port for member in named for port in covered.get(member) or [int(member, 16)]}


@pytest.mark.parametrize("block", range(4))
def test_no_unnamed_port_changes(block, request):
    size, edits, refusals = request.config.getoption("cases") * 8, 0, 0
    for seed in range(block * size, (block + 1) * size):
        rng = random.Random(seed)
        content = tangled_file(rng)
        intent, named = small_edit(rng, content)
        try:
            edited = edit_partitions(content, intent).content
        except FabricError as error:
            assert "report this" not in str(error), (seed, content, intent)  # noqa: PT017
            refusals += "does not name" in str(error)
            continue
        edits += edited != content
        assert edit_partitions(edited, intent).content == edited, seed
        for manager in HOSTS:
            before, after = (read(text).predict(PORTS, manager) for text in (content, edited))
            changed = {port for port in before if before[port] != after[port]}
            assert changed <= ports_named(named, manager), (seed, hex(manager), named, content, edited)
    assert edits > size / 2
    assert refusals < edits / 25


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("s=0x30: SELF=full, {0}=limited;\n", "s=0x30: {1}=limited, SELF=full, {0}=limited;\n"),
        (
            "s=0x30, indx0: SELF=full;\nt=0x40, indx0: {0};\ns=0x30: {2};\n",
            "s=0x30, indx0: ;\ns=0x0030 : {1}=limited;\ns=0x0030, indx0 : SELF=full;\n"
            "t=0x40, indx0: {0};\ns=0x30: {2};\n",
        ),
    ],
)
def test_self_keeps_its_place(before, after):
    hosts = [host(number) for number in range(3)]
    intent = parse_intent([{"pkey": 0x30, "members": {"limited": [host(1)]}}], "add")
    edit = edit_partitions((DEFAULT_RULE + before.format(*hosts)).encode(), intent)
    assert edit.content.decode() == DEFAULT_RULE + after.format(*hosts)


def test_edit_is_refused_where_no_order_keeps_the_others():
    """The claim of ALL would cancel blue's on the first host, whichever grant that host has in the new rule."""
    content = f"blue=0x10, indx0: {host(1)};\nlate=0x20: {host(1)};\n".encode()
    intent = parse_intent([{"pkey": 0x20, "members": {"full": ["ALL"]}, "index0": ["ALL"]}], "add")
    with pytest.raises(FabricError, match=f"a port that it does not name: {host(1)}"):
        edit_partitions(content, intent)
