"""Hosts that keep their link and answer nothing, under the modules and the role opensm."""

import pytest

from support.labs import DEFAULT_RULE, host, tenant
from support.sites import append

ENDLESS = 3600  # A run that waited this out would meet pytest's own limit first.
SPINE1 = '"S-0002c90200c00001"'


def sweep(manager, **arguments):
    return manager.module("opensm_sweep", timeout=ENDLESS, **arguments)


def test_change_to_others_goes_on_and_one_to_the_hung_host_stays_owed(start_lab):
    lab = start_lab(partitions=DEFAULT_RULE)
    manager = lab.master
    lab.console("Error", 3, 100)
    manager.module("ib_partition", **tenant(0x10, 2))
    result = sweep(manager)
    assert (result["ports_verified"], len(result["silent_ports"])) == (10, 1)
    assert "port 2 of 0x0002c90200b00001 'leaf1'" in result["warnings"]
    assert not manager.module("ib_partition", **tenant(0x10, 2))["changed"]

    manager.module("ib_partition", **tenant(0x10, 2, 3))
    result = sweep(manager, fails=True)
    assert (result["cause"], result["signals_sent"]) == ("mismatch", 2)
    assert f"'leaf1' (it may be {host(3)}): no answer" in result["msg"]
    manager.restart()
    assert host(3) in manager.apply(timeout=ENDLESS, fails=True)["msg"]

    lab.console("Error", 3, 0)
    assert manager.apply()["ports_verified"] == 11
    assert manager.tables(3) == ["7fff 8010"]


def test_hung_host_is_told_from_one_that_is_off_by_the_last_sweep(start_lab):
    lab = start_lab(partitions=DEFAULT_RULE)
    manager = lab.master
    sweep(manager)
    lab.console("Unlink", 2)
    lab.console("Error", 3, 100)
    append(manager.partitions, f"a=0x10 : {host(2)};\n")
    assert sweep(manager)["silent_ports"] == [f"{host(3)} on port 2 of 0x0002c90200b00001 'leaf1'"]

    append(manager.partitions, "b=0x20 : ALL_CAS;\n")
    assert f"{host(3)} on port 2" in sweep(manager, fails=True)["msg"]


@pytest.mark.only_in_full
@pytest.mark.parametrize("record", [None, "{", '{"ports": 1}'])
def test_edit_of_unknown_extent_counts_for_the_hung_host(start_lab, record):
    lab = start_lab(partitions=DEFAULT_RULE)
    manager = lab.master
    if record:
        sweep(manager)
        next(manager.folder.glob(".ibfabric/unproved-tables-*")).write_text(record)
    lab.console("Error", 3, 100)
    append(manager.partitions, f"a=0x10 : {host(2)};\n")
    for _run in range(2):
        assert "no answer" in sweep(manager, fails=True)["msg"]
    lab.console("Error", 3, 0)
    assert sweep(manager)["ports_verified"] == 11


@pytest.mark.only_in_full
def test_drain_goes_on_past_a_hung_host_but_not_past_a_silent_switch(start_lab):
    lab = start_lab(options={"hop_weights_file": "hop-weights.conf"})
    lab.console("Error", 3, 100)
    result = lab.master.module("ib_route_around", targets=["leaf2/22"], timeout=ENDLESS)
    assert (result["targets"][0]["routes"], result["unreachable_ports"]) == (0, [])
    assert "No answer from whatever is cabled to port 2" in result["warnings"]

    lab.command(f"Error {SPINE1} 100")
    assert lab.master.module("ib_route_around", targets=["leaf1/22"], fails=True)["cause"] == "incomplete"
    assert "the switch on port 22" in sweep(lab.master, fails=True)["msg"]


@pytest.mark.only_in_full
def test_role_restarts_and_changes_the_m_key_while_a_host_hangs(start_lab):
    lab = start_lab(strict=True, partitions=DEFAULT_RULE, options={"m_key": 0x11, "m_key_protection_level": 2})
    lab.hang(3)
    for options in ({"m_key": 0x22}, {"lmc": 1}):
        result = lab.master.apply(options=options, allow_restart=True, timeout=ENDLESS)
        assert (result["ports_verified"], result["ports_reachable"]) == (10, 5)
