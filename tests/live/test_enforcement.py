"""Switch ports that stop enforcing partitions, on the strict lab. `smpquery portinfo` is the judge."""

import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import SWITCH
from support.labs import host, wait_until
from support.sites import TENANTS_FILE, Site, partition, tenants, topology_of

ON, OFF = ("1", "1"), ("0", "0")
FULL = r"node0002 would be in 32 or more partitions"


def enforcement(lab, number):
    """Inbound and outbound, at the host's switch port."""
    pattern = rf"(?m)^CA\s+\d+\s+\d+ {host(number)} .* - SW\s+(\d+)\s+(\d+) "
    lid, port = re.search(pattern, lab.master.tool("ibnetdiscover", "-p")).groups()
    return tuple(re.findall(r"PartEnforce(?:Inb|Outb):\.+(\d)", lab.master.tool("smpquery", "portinfo", lid, port)))


def with_keys(count):
    """The tenants' partitions, with as many more as give node0002 that many keys."""
    more = [partition(0x100 + n, f"job{n}", "node0002", index0=False) for n in range(count - 2)]
    return [*tenants()["fabric_partitions"], *more]


def rules_for(count, membership="full", first=0x100):
    return "".join(f"job{n}={first + n:#x} : {host(2)}={membership};\n" for n in range(count - 2))


def sweep(lab, rules):
    lab.master.partitions.write_text(TENANTS_FILE + rules)
    lab.master.module("opensm_sweep")


@pytest.fixture
def site(start_lab, tmp_path):
    lab = start_lab(strict=True, partitions=TENANTS_FILE)
    return Site(tmp_path / "site", lab, **tenants(), fabric_allow="mass_change")


def test_a_full_table_is_foretold_and_caught(site):
    lab = site.lab
    site.run("apply", fabric_partitions=with_keys(31))
    assert (len(lab.master.tables(2)[0].split()), enforcement(lab, 2)) == (31, ON)

    site.fail("validate", FULL, fabric_partitions=with_keys(32))
    site.fail("apply", FULL, fabric_partitions=with_keys(32))
    assert enforcement(lab, 2) == ON

    sweep(lab, rules_for(31) + rules_for(3, first=0x1000))  # Another owner adds the last key.
    assert (len(lab.master.tables(2)[0].split()), enforcement(lab, 2), enforcement(lab, 3)) == (32, OFF, ON)
    pattern = r"enforcement: the switch ports of node0002 can enforce partitions, and do not, since their tables"
    site.fail("verify", pattern, fabric_partitions=with_keys(31))
    assert site.claims()["rules"] == "not_proved"


@pytest.mark.only_in_full
def test_a_waived_full_table_is_not_called_proved_and_one_key_less_mends_it(site):
    waivers = ["default-management-key", "too-many-keys-for-switch"]
    run = site.run("apply", fabric_partitions=with_keys(32), fabric_waive=waivers)
    assert enforcement(site.lab, 2) == OFF
    assert re.search(r"Not proved, and accepted: .*rules.*their tables are full", run.result["summary"])
    site.run("apply", fabric_partitions=with_keys(31))
    assert (enforcement(site.lab, 2), site.claims()["rules"]) == (ON, "proved")


@pytest.mark.only_in_full
def test_a_full_table_does_not_hold_a_quarantine_up(site):
    sweep(site.lab, rules_for(32, first=0x1000))
    site.run("apply", fabric_also_quarantine="node0005")
    assert (site.lab.master.tables(5), site.claims()["rules"]) == (["7fff"], "not_proved")


def test_gaps_and_second_keys_of_a_pair_take_no_slot(start_lab):
    lab = start_lab(strict=True, partitions=TENANTS_FILE + rules_for(31, "both"), options={"allow_both_pkeys": True})
    assert (len(lab.master.tables(2)[0].split()), enforcement(lab, 2)) == (60, ON)
    sweep(lab, rules_for(31, first=0x200))
    assert lab.master.slots(lab.master.lids()[host(2)]).index("8200") > 32
    assert enforcement(lab, 2) == ON
    sweep(lab, rules_for(32, first=0x200))
    assert enforcement(lab, 2) == OFF


def test_a_table_that_is_smaller_than_the_topology_says_fails_apply(start_lab, tmp_path):
    topology = topology_of(6)
    for node in topology.nodes.values():
        if node.kind == SWITCH:
            node.enforced_pkey_capacity = 64
    lab = start_lab(strict=True, partitions=TENANTS_FILE)
    site = Site(tmp_path / "site", lab, topology, **tenants(), fabric_allow="mass_change")
    site.fail("apply", r"enforcement: the switch ports of node0002 can enforce", fabric_partitions=with_keys(32))
    assert enforcement(lab, 2) == OFF


@pytest.mark.only_in_full
def test_apply_sweeps_where_enforcement_has_been_turned_off(site):
    master = site.lab.master
    options = master.options.read_text()
    master.options.write_text(options + "part_enforce in\n")
    master.restart()
    wait_until(lambda: enforcement(site.lab, 2) == ("1", "0"))
    site.run("verify")  # The options ask for no more.

    master.options.write_text(options + "part_enforce both\n")
    site.fail("verify", r"enforcement: the switch ports of node\[0000-0005\] can enforce partitions, and do not\.")
    assert "sweeps, to turn enforcement on" in site.run("apply").words
    assert enforcement(site.lab, 2) == ON
