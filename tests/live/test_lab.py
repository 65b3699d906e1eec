import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import render_topology_file
from ansible_collections.ibfabric.core.plugins.module_utils._lab.lab import manage_lab
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._system.processes import Process
from support.labs import host, wait_until
from support.modules import ROOT, corpus
from support.sites import DEFAULT, Site, partition, topology_of

SIX_HOSTS = (ROOT / "tests" / "data" / "six-hosts.topo").read_text()


def adapter_guids(dump):
    return {int(guid, 16) for guid in re.findall(r"(?m)^\[\d+\]\((\w+)\)", dump)}


@pytest.mark.parametrize("dump", corpus("topology"))
def test_real_dumps_keep_their_port_guids(start_lab, dump):
    guids = adapter_guids(dump.read_text())
    if guids:
        assert adapter_guids(start_lab(topology=str(dump)).master.tool("ibnetdiscover")) == guids
    else:
        with pytest.raises(FabricError, match="no cable in it"):
            start_lab(topology=str(dump))


@pytest.mark.parametrize("hosts", [1, 7, 401])
def test_fat_trees_are_fat_trees_to_opensm(start_lab, hosts):
    manager = start_lab(
        hosts=hosts, options={"routing_engine": "ftree" if hosts > 1 else None, "force_log_flush": True}
    ).master
    assert adapter_guids(manager.tool("ibnetdiscover")) == {int(host(number), 16) for number in range(hosts)}
    assert f"{'ftree' if hosts > 1 else 'minhop'} tables configured" in manager.log


def test_dump_as_saved_from_a_terminal(start_lab, tmp_path):
    hostile = 'x=1 {{ 7*7 }} "; lid 9 #'
    text = "\ufeff\x1b[01;32mroot@sm\x1b[00m:~# ibnetdiscover\nibwarn: [12] no answer\n" + SIX_HOSTS + "[root@sm ~]# \n"
    (tmp_path / "dump").write_bytes(text.replace("node0005 mlx5_0", hostile).replace("\n", "\r\n").encode())
    lab = start_lab(topology=str(tmp_path / "dump"))
    assert adapter_guids(lab.master.tool("ibnetdiscover")) == adapter_guids(SIX_HOSTS)
    assert lab.ports[-1]["description"] == hostile


def test_port_list_format_works_too(start_lab, tmp_path):
    (tmp_path / "dump").write_text(start_lab().master.tool("ibnetdiscover", "-p"))
    twin = start_lab(topology=str(tmp_path / "dump")).master
    assert adapter_guids(twin.tool("ibnetdiscover")) == adapter_guids(SIX_HOSTS)


def test_damaged_dump_is_refused_by_line(start_lab, tmp_path):
    (tmp_path / "dump").write_text(SIX_HOSTS[: SIX_HOSTS.index('"S-0002c90200b00000"[2]') + 9])
    with pytest.raises(FabricError, match=r"line 13: .* is cut short"):
        start_lab(topology=str(tmp_path / "dump"))


def test_dump_that_ends_early_is_refused(start_lab, tmp_path):
    (tmp_path / "dump").write_text(SIX_HOSTS[: SIX_HOSTS.index("switchguid")])
    with pytest.raises(FabricError, match="cables lead to 1 nodes that it does not list"):
        start_lab(topology=str(tmp_path / "dump"))


def test_managers_on_chosen_ports(start_lab):
    lab = start_lab(managers=[host(4), host(2)])
    answers = [manager.tool("sminfo", "-D", "0") for manager in lab.managers]
    assert [re.search(r"guid 0x(\w+).*SMINFO_(\w+)", answer).groups() for answer in answers] == [
        (host(4)[5:], "MASTER"),
        (host(2)[5:], "STANDBY"),
    ]


@pytest.mark.parametrize("signal_name", ["TERM", "KILL"])
def test_standby_that_polls_without_pause_takes_over(start_lab, signal_name):
    """Ended by a plain SIGTERM, the master drops one of these polls, and the standby waits for it for ever."""
    master, standby = start_lab(managers=2, options={"sminfo_polling_timeout": 5, "polling_retry_number": 200}).managers
    master.stop(signal_name)
    wait_until(lambda: standby.has_swept)
    assert (master.state, standby.state) == (None, "master")


def test_second_start_changes_nothing_and_stop_leaves_nothing(start_lab):
    lab, neighbour = start_lab(managers=2), start_lab()
    lab.master.restart()
    pids = [int((lab.folder / "ibsim.pid").read_text()), *(manager.pid for manager in lab.managers)]
    assert not manage_lab({**lab.parameters, "state": "present"}, False)["changed"]

    lab.stop()
    assert [Process.with_id(pid) for pid in pids] == [None] * 3
    assert not lab.folder.exists()
    assert neighbour.master.tables(1) == ["ffff"]


def test_only_a_lab_that_is_built_anew_warns(start_lab):
    lab = start_lab()
    assert lab.result["warnings"] == manage_lab({**lab.parameters, "state": "present"}, False)["warnings"] == []
    (warning,) = manage_lab({**lab.parameters, "hosts": 7, "state": "present"}, False)["warnings"]
    assert "built anew" in warning


def test_users_files_are_neither_overwritten_nor_removed(start_lab, tmp_path):
    (tmp_path / "lab0").mkdir()
    (tmp_path / "lab0" / "inventory.yml").write_text("mine")
    with pytest.raises(FabricError, match="in the way"):
        start_lab()
    (tmp_path / "lab0" / "inventory.yml").rename(tmp_path / "lab0" / "notes")
    start_lab().stop()
    assert [path.read_text() for path in (tmp_path / "lab0").iterdir()] == ["mine"]


@pytest.mark.parametrize("rate", ["1xXDR", "1xSDR", "2xHDR", "4xDDR", "4xFDR", "8xQDR", "12xEDR"])
def test_router_on_a_link_of_any_rate(start_lab, tmp_path, rate):
    (tmp_path / "dump").write_text(
        f'caguid=0x10\nCa 1 "H-0000000000000010" # "a"\n[1](11) "S-0000000000000020"[1] # "s" lid 2 {rate}\n\n'
        'switchguid=0x20(20)\nSwitch 149 "S-0000000000000020" # "s" enhanced port 0 lid 2 lmc 0\n'
        f'[1] "H-0000000000000010"[1](11) # "a" lid 1 {rate}\n[149] "R-0000000000000030"[2](31) # "r" lid 3 {rate}\n\n'
        f'rtguid=0x30\nRt 8 "R-0000000000000030" # "r"\n[2](31) "S-0000000000000020"[149] # "s" lid 2 {rate}\n'
    )
    ports = start_lab(topology=str(tmp_path / "dump")).master.tool("ibnetdiscover", "-p")
    assert re.search(rf"(?m)^RT +[1-9].* 0x0+31 +{rate.replace('x', 'x +').replace('XDR', 'HDR')} ", ports)


def test_manager_goes_to_a_host_that_has_a_cable(start_lab, tmp_path):
    topology = topology_of(6)
    topology.links.remove(next(link for link in topology.links if int(host(0), 16) - 1 in (link.a.node, link.b.node)))
    (tmp_path / "topology.yml").write_text(render_topology_file(topology))
    assert start_lab(topology=str(tmp_path / "topology.yml")).master.variables["opensm_port_guid"] == host(1)


def test_twin_has_the_table_sizes_of_the_site(tmp_path):
    """ibsim's own tables end after 64 keys."""
    topology = topology_of(3)
    for node in topology.nodes.values():
        node.pkey_capacity, node.enforced_pkey_capacity = 8 if node.is_switch else 96, 96
    shared = [partition(key, f"p{key}", "node[0001-0002]", index0=False) for key in range(1, 71)]
    site = Site(tmp_path / "site", topology=topology, fabric_managed_pkeys="all", fabric_partitions=[DEFAULT, *shared])
    assert "ports are as planned" in site.run("rehearse").output
