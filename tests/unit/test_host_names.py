"""Short and fully qualified names match where only one host fits."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import PortName
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import Selectors
from ansible_collections.ibfabric.core.plugins.plugin_utils._inventory import inventory_names
from support.internals import intent_of
from support.labs import host
from support.modules import run_playbook
from support.sites import Site, topology_of

G = [int(host(number), 16) for number in range(8)]
NAMES = ["sm.example.org", "gpu1.example.org", "gpu2", "twin.a.org", "twin.b.org", "both", "both.example.org", "gpu10"]


def topology():
    made = topology_of(8)
    made.names = {guid: PortName(name, "mlx5_0") for guid, name in zip(G, NAMES)}
    return made


def selectors(tolerates_missing=False):
    return Selectors(topology(), {"gpus": ["gpu1", "gpu2.example.org"], "twins": ["twin"]}, tolerates_missing)


@pytest.mark.parametrize(
    ("given", "hosts"),
    [
        ("gpu[1-2]", [1, 2]),
        ("gpu[1-2].example.org:mlx5_0", [1, 2]),
        ("@gpus", [1, 2]),
        (["@gpus", "!gpu1"], [2]),
        ("twin.a", [3]),
        ("both", [5]),
        ("both.example.org", [6]),
    ],
)
def test_one_host_fits(given, hosts):
    assert selectors().ports(given) == {G[number] for number in hosts}


@pytest.mark.parametrize("tolerates_missing", [False, True])
@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("twin", "twin fits several hosts: twin.a.org, twin.b.org"),
        ("@twins", "twin fits several hosts: twin.a.org, twin.b.org"),
        (["gpu2.a.org", "gpu2.b.org"], "gpu2.a.org and gpu2.b.org both fit the topology's gpu2"),
    ],
)
def test_several_fit(given, message, tolerates_missing):
    with pytest.raises(FabricError, match=message):
        selectors(tolerates_missing).ports(given)


@pytest.mark.parametrize("given", ["gpu1.other.org", "gpu", "gpu1.exam"])
def test_none_fits(given):
    with pytest.raises(FabricError, match="the topology has no"):
        selectors().ports(given)


def test_quarantine_consent_and_managers(tmp_path):
    Site(tmp_path, topology=topology())
    variables = {
        "fabric_quarantine": ["gpu1", "gpu2.example.org"],
        "fabric_allow": "link_down:gpu1.example.org,link_down:gpu2,link_down:sw1,switch_reset:sw2.example.org",
    }
    intent = intent_of(tmp_path, variables, ["sw1.example.org", "sw2"], port_guid=None)
    assert set(intent.request.quarantine) == intent.links_down == {G[1], G[2]}
    assert {"link_down:sw1.example.org", "switch_reset:sw2"} <= set(intent.request.consent)
    assert intent.possible_ports("sm") == [G[0]]
    with pytest.raises(FabricError, match=r"switch_reset: sw fits several hosts: sw\.a, sw\.b"):
        intent_of(tmp_path, {"fabric_allow": "switch_reset:sw"}, ["sw.a", "sw.b"])


def test_inventory():
    known = {"gpu1", "gpu2.example.org", "twin.a.org", "twin.b.org"}
    assert inventory_names(["gpu1.example.org", "gpu2", "new"], "", known) == {
        "gpu1.example.org": "gpu1",
        "gpu2": "gpu2.example.org",
        "new": "new",
    }
    assert inventory_names(["twin"], "b.org", known) == {"twin": "twin.b.org"}
    with pytest.raises(FabricError, match="twin fits several hosts"):
        inventory_names(["twin"], "", known)
    with pytest.raises(FabricError, match=r"both and both\.example\.org would both be"):
        inventory_names(["both", "both.example.org"], "example.org", ())


def test_lookup_and_inventory_plugin_in_a_play(tmp_path):
    Site(tmp_path, topology=topology())
    (tmp_path / "hosts").write_text("gpu1\ngpu2.example.org\n")
    (tmp_path / "fabric.yml").write_text("plugin: ibfabric.core.topology\nmatch_hosts: true\n")
    check = "query('ibfabric.core.ports', inventory_hostname) == ib_port_guids"
    (tmp_path / "play.yml").write_text(
        f'- {{hosts: "gpu1,gpu2.example.org", gather_facts: false, tasks: [assert: {{that: "{check}"}}]}}'
    )
    output = run_playbook("-i", tmp_path / "hosts", "-i", tmp_path / "fabric.yml", tmp_path / "play.yml")
    assert output.count("All assertions passed") == 2
