"""UFM's routes in front of real OpenSM, judged by the ports."""

from functools import partial
from http.client import HTTPConnection

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._contract.change import Stage
from support.labs import ISOLATING_DEFAULT, host, tenant, wait_until
from support.requests import apply, approved, request
from support.ufm.calls import failure, step
from support.ufm.model import PKey
from support.ufm.server import Fault

DEFAULT = {**ISOLATING_DEFAULT, "name": "Default", "ipoib": True}
PARTITIONS = [
    DEFAULT,
    tenant(0x10, 1, 2, name="blue", index0=True, ipoib=True, mtu=4096, rate_gbps=100),
    tenant(0x20, 3, 4, name="green", index0=True),
    {
        "pkey": 0x30,
        "name": "storage",
        "members": {"full": [host(5)], "limited": [host(1), host(3)]},
        "index0": [host(5)],
    },
    {"pkey": 0x40, "name": "vacant", "members": {"full": []}},
]
TABLES = ["ffff", "8010 0030 7fff", "8010 7fff", "8020 0030 7fff", "8020 7fff", "8030 7fff"]
MANAGED = ["0x1-0xfff", "0x7fff"]


@pytest.fixture
def start_manager(start_lab):
    """With these options, tables do not depend on which of the requests a sweep happened to see."""
    return lambda: start_lab(options={"keep_pkey_indexes": False}).master


def fabric(partitions, **fields):
    return request(partitions, MANAGED, **fields)


def expect_tables(manager, tables):
    wait_until(lambda: manager.tables(*range(len(tables))) == tables)


def test_the_list_gives_these_tables_on_opensm(start_manager):
    plain = start_manager()
    apply(plain.apply, fabric(PARTITIONS), Stage.RESTART)
    expect_tables(plain, TABLES)


@pytest.mark.parametrize("route", ["login", "files"])
def test_the_list_gives_the_same_tables_through_ufm(start_manager, start_ufm, route):
    behind_ufm = start_manager()
    ufm = start_ufm(behind_ufm)
    route = getattr(ufm, route)

    plan = step(route, step="plan", fabric=fabric(PARTITIONS))
    assert not ufm.writes
    as_planned = approved(partial(step, route), fabric(PARTITIONS))
    done = step(route, fabric=as_planned)
    assert (done["commands"], done["partitions_after"]) == (plan["commands"], plan["partitions_after"])
    expect_tables(behind_ufm, TABLES)

    writes, generated = len(ufm.writes), ufm.generated.stat().st_mtime_ns
    assert not step(route, fabric=as_planned)["changed"]
    assert (len(ufm.writes), ufm.generated.stat().st_mtime_ns) == (writes, generated)
    step(route, [tenant(0x20, 3)])
    assert "since it was planned" in str(failure(route, fabric=as_planned))


def test_quarantine_reaches_other_owners(start_manager, start_ufm):
    manager = start_manager()
    ufm = start_ufm(manager)
    step(ufm.login, [tenant(0x10, 1, 2), tenant(0x1000, 1, 2)])
    result = apply(partial(step, ufm.login), fabric([DEFAULT, tenant(0x10, 1, 2)], quarantine=[int(host(1), 16)]))
    expect_tables(manager, ["ffff", "7fff", "7fff 8010 9000"])
    assert "user_ext" in result["warnings"][0]


def test_the_file_route_can_quarantine_in_and_close_an_open_default_partition(start_manager, start_ufm):
    manager = start_manager()
    ufm = start_ufm(manager, default_membership="full")
    quarantine = request(quarantine=[int(host(1), 16)])
    for asked, tables in [(quarantine, ["ffff", "7fff", "ffff"]), (fabric([DEFAULT]), ["ffff", "7fff", "7fff"])]:
        assert apply(partial(step, ufm.files), asked)["changed"]
        expect_tables(manager, tables)
        assert not apply(partial(step, ufm.files), asked)["changed"]


def expire_the_wait_for_write(number, ufm, monkeypatch):
    """Once the emulator has taken that write. A short timeout for every request would fail on a busy machine."""
    count, get_response = len(ufm.writes) + number, HTTPConnection.getresponse
    sent = iter(range(len(ufm.writes) + 1, 1000))

    def impatiently(connection):
        if connection._method != "GET" and next(sent) == count:
            assert connection.sock.gettimeout() == 77
            wait_until(lambda: len(ufm.writes) == count)
            connection.sock.settimeout(0.01)
        return get_response(connection)

    monkeypatch.setattr(HTTPConnection, "getresponse", impatiently)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Fault(401), "HTTP 401. UFM does not accept the token"),
        (Fault(500, "database is locked"), "HTTP 500. UFM said 'database is locked'"),
        (Fault(takes_effect=True), "no answer in 77 s"),
    ],
    ids=["401", "500", "timeout"],
)
def test_a_failure_midway_is_clear_and_the_next_run_converges(start_manager, start_ufm, monkeypatch, fault, words):
    manager = start_manager()
    ufm = start_ufm(manager)
    for pkey, numbers in {0x10: (1, 3), 0x20: (2, 4)}.items():
        ufm.model.pkeys[pkey] = PKey(False, guids={host(number)[2:]: ("full", True) for number in numbers})
    swapped = fabric([DEFAULT, tenant(0x10, 1, 2, index0=True), tenant(0x20, 3, 4, index0=True)])
    as_planned = approved(partial(step, ufm.login), swapped)
    ufm.fail_write(2, fault)
    if not fault.status:
        expire_the_wait_for_write(2, ufm, monkeypatch)
    error = failure(ufm.login, fabric=as_planned, timeout=77)
    assert words in str(error)
    assert "Run again" in str(error)
    assert (error.result["changed"], error.result["commands"]) == (True, [f"DELETE 0x0010: remove {host(3)}"])
    apply(partial(step, ufm.login), swapped)
    expect_tables(manager, ["ffff", "8010 7fff", "8010 7fff", "8020 7fff", "8020 7fff"])
    for access in ufm.history:
        assert not {guid for key, guid in access if key == 0x10} & {guid for key, guid in access if key == 0x20}
