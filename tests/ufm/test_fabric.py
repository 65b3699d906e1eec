"""The fabric playbooks on a site whose only manager is UFM."""

import pytest

from support.labs import host, tenant
from support.modules import run_module
from support.sites import Site, read_yaml, tenants, topology_of
from support.ufm.server import Fault


@pytest.fixture
def start_site(start_lab, start_ufm, tmp_path):
    def start(route="login", observes=True):
        lab = start_lab(options={"keep_pkey_indexes": False})
        site = Site(tmp_path / "site", lab, topology_of(6), **tenants(), fabric_allow="mass_change")
        ufm = start_ufm(lab.master)
        site.add_ufm(getattr(ufm, route))
        if observes:
            site.add_observer("watcher", lab.master)
        return site, ufm

    return start


def test_playbook_finishes_a_failed_run_and_proves_it_by_the_ports(start_site):
    site, ufm = start_site()
    ufm.fail_write(2, Fault(500))
    site.fail("apply", "HTTP 500")
    output = site.run("apply", "-vvv", "--diff").output
    assert "ufm (master): POST 0x0010: add" in output
    assert "Verified: 11 of 11 ports" in output
    assert ufm.token not in output
    assert site.lab.master.tables(2, 3, 4) == ["8010 7fff", "8010 7fff", "8020 7fff"]


@pytest.mark.parametrize("route", ["login", "files"])
def test_other_owners_keep_their_keys_and_then_nothing_differs(start_site, route):
    site, ufm = start_site(route)
    run_module("ufm_partition", **ufm.login, **tenant(0x1000, 1, 2))
    site.fail("verify", r"(?s)ufm: ufm differs from git.*tables of node\[0002-0005\] differ")
    site.run("apply")
    assert site.lab.master.tables(2, 4) == ["8010 7fff 9000", "8020 7fff"]
    assert site.run("verify").result["ports_verified"] == 11


def test_ports_that_do_not_follow_fail_the_run(start_site):
    site, ufm = start_site()
    ufm.script.write_text("#!/bin/sh\n")  # UFM accepts the change, and its subnet manager never hears of it.
    site.fail("apply", r"after 1 s the tables of node\[0002-0005\] still differ", opensm_timeout=1)


def test_without_an_observer_no_port_is_claimed_and_adopting_changes_nothing(start_site):
    site, _ufm = start_site(observes=False)
    assert "No port will be read" in site.run("apply", fabric_plan_digest=site.run("plan").result["digest"]).words
    assert site.run("verify").result["summary"].endswith("no port was read: that needs an observer.")
    site.fail("apply", "hosts-only: fabric_route_around has no effect on ufm", fabric_route_around=["spine0"])
    site.run("adopt")
    site.variables = read_yaml(site.folder / "group_vars" / "ib_ufm" / "fabric.yml")
    assert site.run("apply").changed == []


def test_key_that_the_api_hides_and_that_joins_tenants_fails_the_run(start_site):
    site, ufm = start_site()
    ufm.user_ext.write_text(f"hidden=0x2000 : {host(2)}=full, {host(4)}=full;\n")
    site.fail("apply", r"a rule is broken. apart: .* node0002.* can reach node0004.* 0x2000", opensm_timeout=2)
