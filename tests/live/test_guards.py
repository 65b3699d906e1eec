"""What discover accepts, and where outputs go, judged by the ports."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._lab.lab import manage_lab
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.labs import host
from support.modules import ROOT
from support.sites import GROUP, TENANTS_FILE, Site, has_path, tenants

SIX_HOSTS = ROOT / "tests" / "data" / "six-hosts.topo"
REPLACEMENT = "0x0002c90300b00031"


def test_accepting_a_blue_host_leaves_greens_port_in_green(start_lab, tmp_path):
    dump = SIX_HOSTS.read_text().replace("a0003", "b0003").replace("node0004 mlx5_0", "node0003 mlx5_1")
    (tmp_path / "dump").write_text(dump)
    lab = start_lab(topology=str(tmp_path / "dump"), partitions=TENANTS_FILE)
    site = Site(tmp_path / "site", lab, topology=load_topology(SIX_HOSTS), fabric_missing_hosts="warn", **tenants())

    run = site.run("discover", fabric_discover_accept="node0003")
    site.run("apply", fabric_allow="mass_change")
    assert lab.master.tables(2, 4, 5) == ["8010 7fff", "8020 7fff", "8020 7fff"]
    assert [has_path(lab.master, host(2), port) for port in (REPLACEMENT, host(4))] == [True, False]
    assert f"put {host(4)}, or both node0004 and node0003, in fabric_discover_accept" in run.words

    site.run("discover", fabric_discover_accept="node0003,node0004")
    site.run("apply", fabric_allow="mass_change")
    assert lab.master.tables(4) == ["8010 7fff"]


def test_host_that_reports_anothers_port_as_its_own_does_not_get_it(start_lab, tmp_path):
    (tmp_path / "dump").write_text(SIX_HOSTS.read_text().replace("node0005", "localhost"))
    lab = start_lab(topology=str(tmp_path / "dump"), managers=[host(0), host(5)])
    site = Site(tmp_path / "site", lab, topology=load_topology(SIX_HOSTS))
    site.groups = {"computers": ["lab-sm2"]}
    run = site.run("discover", fabric_discover_hosts="computers", fabric_discover_accept="lab-sm2")
    assert load_topology(site.topology_file).names[int(host(5), 16)].host == "node0005"
    assert "or both node0005 and lab-sm2," in run.result["pending"][0]


def test_no_playbook_writes_over_a_managers_file_or_the_baseline(start_lab, tmp_path):
    lab = start_lab(partitions=TENANTS_FILE)
    site, master = Site(tmp_path / "site", lab, **tenants("node0002", "node[0003-0005]")), lab.master
    baseline = site.folder / "ci" / "partitions.conf"
    baseline.parent.mkdir()
    baseline.write_text(TENANTS_FILE)

    site.fail("plan", "would replace the input fabric_baseline", fabric_baseline=str(baseline), fabric_output_dir="ci")
    site.fail("plan", "would replace the partitions file of the manager lab-sm1", fabric_output_dir=str(master.folder))
    adopted = f"group_vars/{GROUP}/fabric.yml"
    site.fail("adopt", "^fabric_adopt_dir: .* would replace the input fabric_baseline", fabric_baseline=adopted)
    del site.host_variables["lab-sm1"]["opensm_config_file"]  # Only the running daemon now tells of its files.
    site.fail("validate", "this machine's OpenSM", fabric_baseline=str(baseline), fabric_output_dir=str(master.folder))

    assert [baseline.read_text(), master.partitions.read_text()] == [TENANTS_FILE] * 2
    assert not [*tmp_path.rglob("plan.json"), *site.folder.glob("*_vars")]
    master.restart()
    assert master.tables(3) == ["8010 7fff"]


def test_lab_is_not_rebuilt_over_its_topology(start_lab):
    lab = start_lab()
    dump = lab.master.folder / "dump"
    dump.write_text(SIX_HOSTS.read_text())
    with pytest.raises(FabricError, match=r"lab_topology: .* is among the files that the lab"):
        manage_lab({**lab.parameters, "topology": str(dump), "state": "present"}, False)
    assert (dump.exists(), lab.master.state) == (True, "master")
