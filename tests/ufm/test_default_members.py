"""UFM keeps switches, routers and managers full members of the default partition."""

import re

import pytest

from support.labs import ISOLATING_DEFAULT, host, wait_until
from support.sites import Site, tenants, topology_of
from support.ufm.calls import failure, step

FULL = ["ALL_ROUTERS", "ALL_SWITCHES", "SELF"]


def switch_tables(manager):
    lids = set(re.findall(r"(?m)^SW\s+(\d+)", manager.tool("ibnetdiscover", "-p")))
    return {manager.slots(lid)[0] for lid in lids}


@pytest.mark.parametrize("route", ["login", "files"])
def test_a_limited_default_partition_is_as_asked_with_or_without_them(ufm, route):
    for full in (["SELF"], FULL):
        result = step(getattr(ufm, route), [{"pkey": 0x7FFF, "members": {"limited": ["ALL"], "full": full}}])
        assert not result["changed"]
        assert result["partitions_after"][0]["members"]["full"] == FULL


def test_the_api_cannot_make_switches_limited(ufm):
    asked = {"pkey": 0x7FFF, "members": {"limited": ["ALL", "ALL_SWITCHES"], "full": ["SELF"]}}
    assert "cannot change the default partition" in str(failure(ufm.login, [asked]))


def test_a_rule_that_closes_the_default_partition_leaves_them_full(start_lab, start_ufm):
    manager = start_lab().master
    ufm = start_ufm(manager, default_membership="full")
    assert step(ufm.files, [ISOLATING_DEFAULT])["changed"]
    wait_until(lambda: manager.tables(1) == ["7fff"])
    assert switch_tables(manager) == {"ffff"}
    assert not step(ufm.files, [ISOLATING_DEFAULT])["changed"]


def test_validate_predicts_it(ufm, tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6), **tenants())
    site.add_ufm(ufm.login)
    rules = [{"isolate": ["node0002", "ALL_SWITCHES"]}]
    site.fail("validate", r"can reach node0002.* through Default \(0x7fff\)", fabric_rules=rules)


@pytest.mark.only_in_full
@pytest.mark.parametrize("others", [(host(1),), ()])
def test_a_second_manager_may_be_a_full_member(start_lab, start_ufm, tmp_path, others):
    lab = start_lab(managers=2, options={"keep_pkey_indexes": False})
    site = Site(tmp_path / "site", lab, topology_of(6), **tenants(), fabric_allow="mass_change")
    name, standby = list(site.host_variables.items())[1]
    site.add_ufm(start_ufm(lab.master, other_managers=others).login)
    site.host_variables[name] = standby
    site.others["ufm"].variables.update(site.variables)
    assert "11 of 11 ports" in site.run("apply").result["summary"]
    assert lab.master.tables(1) == ["ffff" if others else "7fff"]
    assert switch_tables(lab.master) == {"ffff"}
