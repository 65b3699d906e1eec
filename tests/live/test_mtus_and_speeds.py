"""MTUs and speeds, as discovery records them and the plan judges them."""

import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.labs import host
from support.nvidia import nvidia_like_executable
from support.planes import xdr_dump
from support.sites import DEFAULT, TENANTS_FILE, Site, partition, tenants, topology_of


def test_discover_records_the_mtu_that_smpquery_shows(start_lab, tmp_path):
    lab = start_lab()
    site = Site(tmp_path / "site", lab)
    assert site.run("discover").result["notices"] == []
    shown = re.search(r"MtuCap:\.+(\d+)", lab.master.tool("smpquery", "portinfo", "-G", host(2)))
    assert load_topology(site.topology_file).port_mtus()[int(host(2), 16)] == int(shown[1])


@pytest.mark.only_in_full
def test_ndr_links_are_judged_by_the_installed_build(start_lab, tmp_path):
    lab = start_lab()
    topology = topology_of(lab.parameters["hosts"])
    topology.links[0] = topology.links[0]._replace(speed="4xNDR")
    site = Site(tmp_path / "site", lab, topology)
    site.run("plan")
    assert re.search(r"1 link at 4xNDR, and the OpenSM of \S+ is (an )?upstream", site.findings()["ndr-on-upstream"])
    site.run("plan", opensm_executable=str(nvidia_like_executable(tmp_path)))
    assert "ndr-on-upstream" not in site.findings()


@pytest.mark.only_in_full
def test_xdr_fabric_can_be_rehearsed_on_its_first_plane(tmp_path):
    site = Site(tmp_path, fabric_managed_pkeys="all", fabric_partitions=[DEFAULT, partition(0x10, "blue", "gpu[1-2]")])
    site.topology_file.write_text(xdr_dump())
    site.host_variables = {"gpu1": {}}
    site.run("rehearse", fabric_rules=[{"connect": {"from": "gpu1", "to": "gpu2"}}])
    assert site.claims()["tables"] == "proved"


@pytest.mark.only_in_full
def test_taking_a_link_down_leaves_its_speeds_and_the_key(start_lab, tmp_path):
    key = "0x00000000c0ffee11"
    options = {"m_key": key, "m_key_protection_level": 2}
    lab = start_lab(strict=True, packet_timeout=10, options=options, partitions=TENANTS_FILE)

    def fields(port):
        shown = lab.master.tool("smpquery", "-K", "-y", key, "-D", "portinfo", "0,1", str(port))
        return dict(re.findall(r"(?m)^(Mkey|PhysLinkState|Link\w+Enabled):\.+(.*)", shown))

    before = fields(2)
    site = Site(tmp_path / "site", lab, **tenants())
    site.run("apply", fabric_quarantine=["node0001.example.org"], fabric_allow="link_down:node0001")
    assert "LinkSpeedExtEnabled" in before
    assert (fields(2), fields(0)["Mkey"]) == ({**before, "PhysLinkState": "Disabled"}, key)
