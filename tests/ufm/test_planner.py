"""Random changes, played request by request on the emulator's model."""

import json
import random

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import parse_intent
from ansible_collections.ibfabric.core.plugins.module_utils._ufm.limits import plan_for_api
from ansible_collections.ibfabric.core.plugins.module_utils._ufm.planner import plan_writes
from ansible_collections.ibfabric.core.plugins.module_utils._ufm.replies import (
    entries_by_key,
    read_inventory,
    read_partition,
)
from support.labs import host, tenant
from support.modules import SHARED
from support.ufm.model import Model

STRENGTH = {None: 0, "limited": 1, "full": 2}


def inventory_of(model):
    return read_inventory({key: model.get(key, {"guids_data", "qos_conf"}) for key in [*model.pkeys, 0x7FFF]})


def writes_for(model, partitions):
    inventory, creates_empty = inventory_of(model), model.version >= (6, 15)
    target = plan_for_api(inventory, parse_intent(partitions, "exact", True, "0x1-0x3"), creates_empty)[0]
    return plan_writes(inventory.partitions, target, creates_empty)


def random_partitions(chance):
    first_key = {host(number): chance.choice([1, 1, 2, 3, None]) for number in range(4)}
    partitions = []
    for key in chance.sample([1, 2, 3], chance.randint(1, 3)):
        held = {port: chance.choice(["full", "limited"]) for port in chance.sample([*first_key], chance.randint(0, 4))}
        members = {kind: [port for port in held if held[port] == kind] for kind in ("full", "limited")}
        settings = {"ipoib": chance.random() < 0.5, "mtu": chance.choice([2048, 4096])}
        index0 = [port for port in held if first_key[port] == key]
        partitions.append({"pkey": key, "members": members, "index0": index0, **settings})
    return partitions


def is_within(access, bound):
    return all(STRENGTH[membership] <= STRENGTH[bound.get(place)] for place, membership in access.items())


@pytest.mark.parametrize("version", [(6, 11), (6, 19)])
def test_every_moment_is_within_the_old_or_the_new_access_and_any_stop_converges(version):
    chance, model = random.Random(5), Model(version, missing_is_404=True)
    for _round in range(150):
        partitions, old = random_partitions(chance), model.access()
        new = {
            (each["pkey"], port[2:]): kind
            for each in partitions
            for kind, ports in each["members"].items()
            for port in ports
        }
        for stop in (chance.randrange(6), None):
            for write in writes_for(model, partitions)[:stop]:
                assert model.answer(write.method, write.path, write.body)[0] == 200
                assert not write.unmet(inventory_of(model).partitions.get(write.pkey))
                assert is_within(model.access(), old) or is_within(model.access(), new)
        assert model.access() == new
        for each in partitions:
            if pkey := model.pkeys.get(each["pkey"]):
                assert (pkey.ip_over_ib, pkey.qos["mtu_limit"] * 1024) == (each["ipoib"], each["mtu"])
                assert {f"0x{guid}" for guid, held in pkey.guids.items() if held[1]} == set(each["index0"])
        assert not writes_for(model, partitions)


@pytest.mark.parametrize("version", [(6, 11), (6, 19)])
def test_a_new_broadcast_group_never_starts_with_other_settings(version):
    model = Model(version)
    for write in writes_for(model, [tenant(1, 1, 2, ipoib=True, mtu=4096, rate_gbps=100)]):
        model.answer(write.method, write.path, write.body)
        if model.pkeys[1].ip_over_ib and model.pkeys[1].guids:
            assert model.pkeys[1].qos == {"mtu_limit": 4, "rate_limit": 100, "service_level": 0}
    assert model.pkeys[1].ip_over_ib


def test_a_thousand_removals_fit_into_urls():
    model = Model()
    for partitions in ([tenant(1, *range(1000))], [tenant(1, 0)]):
        for write in writes_for(model, partitions):
            assert len(write.path) < 2000
            assert len(str(write)) < 120
            model.answer(write.method, write.path, write.body)
    assert model.access() == {(1, host(0)[2:]): "full"}


@pytest.mark.skipif(not (SHARED / "facts" / "captures").is_dir(), reason="the shared captures are absent")
def test_captured_replies():
    def capture(name):
        return json.loads((SHARED / "facts" / "captures" / f"ufm-{name}.txt").read_text())

    guids, qos = entries_by_key(capture("list-pkeys-guids")), entries_by_key(capture("list-pkeys-qos"))
    default, listed = read_inventory({key: {**guids[key], **qos[key]} for key in guids}).partitions.values()
    assert default.members == {"ALL": "limited", "ALL_SWITCHES": "full", "ALL_ROUTERS": "full", "SELF": "full"}
    assert default.describe()["rate_gbps"] == 2.5
    for partition in (listed, read_partition(0x31A, capture("get-pkey-guids-qos"))):
        described = partition.describe()
        assert described["members"]["full"] == [f"0x0002c90000000a0{number}" for number in range(1, 5)]
        assert [described[name] for name in ("mtu", "rate_gbps", "index0", "ipoib")] == [4096, 200, True, True]
    with pytest.raises(FabricError, match="lacks 'guids'"):
        read_partition(0x31A, capture("get-pkey"))
