import random
import re
from copy import deepcopy
from functools import partial
from types import SimpleNamespace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._contract.change import Stage
from ansible_collections.ibfabric.core.plugins.module_utils._mlnx_os.partition_plan import (
    commands_towards,
    meaning_of,
    plan_for_switch,
)
from ansible_collections.ibfabric.core.plugins.module_utils._mlnx_os.partition_text import read_partitions
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import parse_intent
from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator.configure import configure
from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator.show import show
from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator.state import Behaviour, Configuration, Partition
from support.labs import ISOLATING_DEFAULT, Manager, host, tenant, wait_until
from support.mlnx_os import EmbeddedManager, Faults
from support.requests import apply, approved, request

OWN_ALL = {"exclusive": True, "managed_pkeys": "all"}
BEFORE = [
    ISOLATING_DEFAULT,
    tenant(0x10, 1, 2, name="blue", ipoib=True),
    tenant(0x20, 3, name="green"),
    tenant(0x30, 4),
]
AFTER = [
    {"pkey": 0x7FFF, "members": {"limited": ["ALL"], "full": ["SELF", host(5)]}},
    tenant(0x10, 1, 3, name="blue"),
    tenant(0x20, 2, name="green"),
    {"pkey": 0x40, "name": "storage", "ipoib": True, "mtu": 4096, "members": {"full": [host(4)], "limited": ["ALL"]}},
]


def colons(guid):
    return int(guid, 16).to_bytes(8, "big").hex(":")


def test_one_list_gives_the_same_tables_through_a_host_and_through_a_switch(start_lab, start_switch):
    by_host, lab = start_lab().master, start_lab(start_managers=False)
    switch = start_switch(manager=EmbeddedManager(lab.folder))
    by_switch, hosts = Manager(switch.manager.folder, {}), range(1, 6)  # Host 0 is SELF in only one of them.
    quarantine = {"quarantine": [int(host(1), 16)], "adapters": [int(host(number), 16) for number in range(6)]}
    seen = []
    on_switch = partial(switch.run, "internal_switch", sm={"enabled": True})
    for fabric in (
        request(BEFORE, "all"),
        request(AFTER, "all"),
        request(AFTER, "all", **quarantine),
    ):
        apply(by_host.apply, fabric, Stage.RESTART)
        assert apply(on_switch, fabric)["changed"]
        seen.append(by_host.tables(*hosts))
        wait_until(lambda: by_switch.tables(*hosts) == seen[-1])
        assert by_switch.slots("-D", "0")[0] == "ffff"
        assert not apply(on_switch, fabric)["changed"]
        assert switch.writes == []
    assert [tables[0] for tables in seen] == ["7fff 8010", "7fff 0040 8010", "7fff"]
    assert re.search(rf"sm guid {switch.guid:#x}.*MASTER", by_switch.tool("sminfo"))


@pytest.mark.parametrize("old_layout", [False, True])
def test_access_is_taken_away_before_any_is_granted(start_switch, old_layout):
    switch = start_switch(old_layout=old_layout)
    switch.run("ib_switch_partition", partitions=BEFORE)
    planned = switch.run("ib_switch_partition", partitions=AFTER, **OWN_ALL, check=True)
    assert switch.writes == []
    done = switch.run("ib_switch_partition", partitions=AFTER, **OWN_ALL)
    assert done == planned
    assert done["commands"][:7] == [
        f"no ib partition blue member {colons(host(2))}",
        "no ib partition blue ipoib",
        f"no ib partition green member {colons(host(3))}",
        "no ib partition pkey_0030",
        "no ib partition Default ipoib",
        f"ib partition blue member {colons(host(3))} type full force",
        f"ib partition green member {colons(host(2))} type full force",
    ]
    assert not switch.run("ib_switch_partition", partitions=done["partitions"], **OWN_ALL)["changed"]


def test_a_cut_at_any_step_is_mended_by_the_next_run(switch, monkeypatch):
    switch.hasten_logins(monkeypatch)
    switch.run("ib_switch_partition", partitions=BEFORE, save=True)
    start, task = deepcopy(switch.saved), {"partitions": AFTER, **OWN_ALL, "save": True}
    switch.run("ib_switch_partition", **task)
    goal = deepcopy(switch.saved)
    for cut in switch.cuts():
        switch.running, switch.saved, switch.faults = deepcopy(start), deepcopy(start), Faults(**cut)
        result = switch.run("ib_switch_partition", **task, fails=True)
        assert result.get("commands", []) == [
            line for line in switch.writes[1:] if line != result.get("failed_command")
        ]
        switch.faults = Faults()
        switch.run("ib_switch_partition", **task)
        assert switch.running == switch.saved == goal, cut


def access(partitions, ports):
    """By OpenSM's rule that the last mention wins. The first port is the manager's."""
    held = {(0x7FFF, port): 2 if port == ports[0] else 1 for port in ports}
    for partition in partitions.values():
        for member, membership in partition.members.items():
            for port in ports if member == "ALL" else [member]:
                held[partition.pkey, port] = {"limited": 1, "full": 2, "both": 3}[membership]
    return held


def test_no_step_of_a_random_change_is_more_open_than_its_start_or_its_end(request):
    guids = [host(number) for number in range(4)]
    ports, own = list(map(colons, guids)), frozenset({int(guids[0], 16)})
    first = request.config.getoption("first_seed")
    for seed in range(first, first + 5 * request.config.getoption("cases")):
        dice = random.Random(seed)

        def members(names, dice=dice):
            chosen = dice.sample(["ALL", *names], dice.randint(0, len(names) + 1))
            return {member: dice.choice(["full", "limited", "both"]) for member in chosen}

        names = {0x7FFF: "Default", 0x10: "a", 0x20: "b"}
        present = {name: Partition(pkey, members=members(ports)) for pkey, name in names.items() if dice.random() < 0.8}
        switch = SimpleNamespace(running=Configuration(partitions=present), behaviour=Behaviour(), invented=str)
        wanted = {pkey: members(guids) for pkey in names if pkey == 0x7FFF or dice.random() < 0.8}
        wanted[0x7FFF] = {"ALL": "limited", **wanted[0x7FFF], guids[0]: "full"}
        listed = [
            {"pkey": pkey, "members": {kind: [who for who in each if each[who] == kind] for kind in each.values()}}
            for pkey, each in wanted.items()
        ]
        in_order = {
            pkey: Partition(
                pkey, members={who if who == "ALL" else colons(who): each[who] for who in sorted(each)[::-1]}
            )
            for pkey, each in wanted.items()
        }
        start, end = access(present, ports), access(in_order, ports)

        entries = read_partitions(show(switch, "ib partition"))
        planned = plan_for_switch(meaning_of(entries, own), parse_intent(listed, "exact", True, list(names)), own)[0]
        for command in commands_towards(entries, planned, own):
            assert configure(SimpleNamespace(switch=switch, ask=lambda question: "yes"), command)
            now = access(present, ports)
            assert any(all(rank <= side.get(key, 0) for key, rank in now.items()) for side in (start, end)), seed
        assert access(present, ports) == end, seed
        assert commands_towards(read_partitions(show(switch, "ib partition")), planned, own) == [], seed


def test_self_is_the_switch_and_gets_its_entry_before_all_is_limited(start_switch):
    switch = start_switch(ha_group="pod")
    result = switch.run("ib_switch_partition", **ISOLATING_DEFAULT)
    assert result["commands"] == [
        "ib partition Default member 00:02:c9:02:00:b0:00:ff type full force",
        "ib partition Default member ALL type limited force",
    ]
    assert "after a failover" in result["warnings"]
    assert not switch.run("ib_switch_partition", **ISOLATING_DEFAULT)["changed"]
    assert "List SELF" in switch.run("ib_switch_partition", pkey=0x7FFF, members={"limited": "ALL"}, fails=True)["msg"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"index0": True, "rate_gbps": 100, "sl": 1, "q_key": 5}, "given index0, rate_gbps, sl, q_key."),
        ({"mtu": 1024, "multicast_groups": [{"mgid": "ff12::1"}]}, "given this mtu, multicast_groups."),
        ({"members": {"full": ["ALL_CAS"]}}, "the member ALL_CAS"),
        ({"name": "a pkey 0x1"}, "cannot be used in a switch's commands"),
        ({"name": "what?"}, "cannot be used in a switch's commands"),
        ({"name": "Default"}, "tells partitions apart by name"),
    ],
)
def test_what_a_switch_cannot_honour_is_refused_by_name(switch, fields, message):
    assert message in switch.run("ib_switch_partition", pkey=0x10, **fields, fails=True)["msg"]
    assert switch.writes == []


def test_adding_removing_renaming_and_groups(switch):
    switch.run("ib_switch_sm", enabled=True)
    switch.run("ib_switch_partition", **tenant(0x10, 1, name="blue", ipoib=True))
    assert (
        "keeps its name"
        in switch.run("ib_switch_partition", **tenant(0x8010, 2, name="x"), members_mode="add")["warnings"]
    )
    switch.run("ib_switch_partition", **tenant(0x10, 1), members_mode="remove")
    assert switch.running.partitions["blue"] == Partition(0x10, True, members={colons(host(2)): "full"})
    switch.behaviour.shows_mtu = False
    result = switch.run("ib_switch_partition", pkey=0x10, mtu=4096)
    assert (result["restart_pkeys"], "does not show it" in result["warnings"]) == (["0x0010"], True)


def test_a_command_without_effect_is_found_out(switch):
    switch.faults.answers["no ib partition Default ipoib"] = ""
    assert "still calls for" in switch.run("ib_switch_partition", pkey=0x7FFF, ipoib=False, fails=True)["msg"]


def test_a_change_since_the_plan_stops_the_fabric(switch):
    planned = switch.run("internal_switch", step="plan", fabric=request(BEFORE, "all"))
    assert planned["partitions_after"][-1]["members"]["full"] == ["0x0002c90200b000ff", "SELF"]
    fabric = approved(partial(switch.run, "internal_switch"), request(BEFORE, "all"))
    switch.running.partitions["other"] = Partition(0x99)
    assert "since it was planned" in switch.run("internal_switch", step="apply", fabric=fabric, fails=True)["msg"]
    assert switch.writes == []
    del switch.running.partitions["other"]
    assert switch.run("internal_switch", step="apply", fabric=fabric)["commands"] == planned["commands"]
    assert not switch.run("internal_switch", step="apply", fabric=fabric)["changed"]


def test_the_fabrics_quarantine_overrules_the_roles_partitions_and_two_lists_are_refused(switch):
    run_step = partial(switch.run, "internal_switch", partitions=[tenant(0x10, 1, 2, name="blue")])
    apply(run_step, request(quarantine=[int(host(1), 16)]))
    assert switch.running.partitions["blue"].members == {colons(host(2)): "full"}
    result = run_step(step="plan", fabric=request(BEFORE, "all"), fails=True)
    assert "switch_partitions: the fabric playbooks take fabric_partitions" in result["msg"]
