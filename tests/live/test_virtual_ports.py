"""Virtual ports through the playbooks. The daemon is upstream's, so its dump is written by the test."""

import pytest

from support.labs import host
from support.nvidia import nvidia_like_executable
from support.sites import tenants
from support.virtualization import VF, dump

STORAGE = {"pkey": 0x30, "name": "storage", "members": {"full": ["node0001", VF], "limited": ["node[0002-0005]"]}}
UNPLACED = rf"{VF} can reach node0002.* through storage \(0x0030\), and node0004"


@pytest.fixture
def site(start_tenant_site):
    site = start_tenant_site()
    site.variables.update(fabric_partitions=[*tenants()["fabric_partitions"], STORAGE], fabric_allow="mass_change")
    return site


def test_the_masters_dump_decides_whose_a_virtual_port_is(site, tmp_path):
    master = site.lab.master
    site.variables["opensm_executable"] = str(nvidia_like_executable(tmp_path))
    path = master.folder / "opensm-virtualization.dump"
    site.fail("apply", rf"{UNPLACED}.*cannot read {path}")
    assert master.tables(2) == ["8010 7fff"]

    path.write_text(dump((VF, 1)))
    run = site.run("apply")
    summary = run.result["summary"]
    assert "11 of 11 ports, 1 rule" in summary
    assert "the tables of virtual ports are predicted, and were not read" in summary
    assert "unknown-guid" not in run.words

    path.write_text(dump((VF, 2)))
    site.fail("verify", rf"the virtual port {VF} of node0002 can reach node0004.* storage \(0x0030\)")


@pytest.mark.only_in_full
def test_validate_cannot_know_that_the_manager_is_upstreams(site):
    site.fail("validate", UNPLACED)
    site.run("validate", fabric_waive=[f"virtual-port:{VF}"])
    site.run("apply")
    assert site.claims()["rules"] == "proved"


@pytest.mark.only_in_full
def test_a_virtual_port_that_the_master_knows_can_be_quarantined(site, tmp_path):
    master = site.lab.master
    site.variables["opensm_executable"] = str(nvidia_like_executable(tmp_path))
    (master.folder / "opensm-virtualization.dump").write_text(dump((VF, 1)))
    assert f"quarantine {VF} too" in site.run("apply", fabric_also_quarantine="node0001").words
    assert VF in master.partitions.read_text()
    run = site.run("apply", fabric_also_quarantine=["node0001", VF])
    assert "virtual-port-not-quarantined" not in run.words
    assert not any(port in master.partitions.read_text() for port in (VF, host(1)))
