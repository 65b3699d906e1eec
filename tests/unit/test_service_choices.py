import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.service_settings import with_block, with_port
from ansible_collections.ibfabric.core.plugins.module_utils._live.local_ports import LocalPort
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon import installation, instance, port_choice
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.port_choice import choose_port
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.process import Daemon
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.running_state import RunningState
from ansible_collections.ibfabric.core.plugins.module_utils._system.processes import Process

ETHERNET = LocalPort("mlx5_0", 1, 0xE, "Ethernet", "active")
UNPLUGGED = LocalPort("mlx5_1", 1, 0x1, "InfiniBand", "down")
WAITING = LocalPort("mlx5_2", 1, 0x2, "InfiniBand", "init")
SECOND = LocalPort("mlx5_3", 1, 0x3, "InfiniBand", "active")


def test_role_picks_a_connected_infiniband_port():
    """OpenSM once bound to an Ethernet device that came first."""
    assert choose_port([ETHERNET, UNPLUGGED, WAITING], None, None, "opensm_port_guid", set()) == (WAITING, [])
    assert choose_port([ETHERNET, WAITING], None, ETHERNET.guid, "opensm_port_guid", set()) == (WAITING, [])
    assert choose_port([WAITING, SECOND], None, SECOND.guid, "opensm_port_guid", set()) == (SECOND, [])
    assert choose_port([WAITING, SECOND], None, None, "opensm_port_guid", {WAITING.guid}) == (SECOND, [])
    assert "Set opensm_port_guid" in choose_port([WAITING, SECOND], None, None, "opensm_port_guid", set())[1][0]


@pytest.mark.parametrize("asked", [None, ETHERNET.guid])
def test_ethernet_port_is_refused(asked):
    with pytest.raises(FabricError, match="mlx5_0 port 1, Ethernet"):
        choose_port([ETHERNET], asked, None, "opensm_port_guid", set())


@pytest.mark.parametrize(
    ("before", "replaced", "keep_all", "after"),
    [
        ("PORTS=ALL", None, True, "PORTS=ALL"),
        ("PORTS=ALL", None, False, 'PORTS="0x0000000000000002"'),
        ("PORTS=NONE", None, True, 'PORTS="0x0000000000000002"'),
        ("PORTS='0x1 0x2'", 0x2, True, "PORTS='0x1 0x2'"),
        ('PORTS="0x1"', None, True, 'PORTS="0x1 0x0000000000000002"'),
        ('PORTS="0x1 0x3"', 0x1, False, 'PORTS="0x3 0x0000000000000002"'),
    ],
)
def test_debians_ports_keep_the_other_subnets(before, replaced, keep_all, after):
    assert with_port(f'#PORTS="0x9"\n{before}\n', 0x2, replaced, keep_all) == f'#PORTS="0x9"\n{after}\n'


@pytest.mark.parametrize(
    ("line", "ports"),
    [
        ("export PORTS=0x2", "0x2"),
        ("export PORTS=ALL", "ALL"),
        ("PORTS=NONE  # not yet", "0x0000000000000002"),
        ('PORTS="0x1"; A=1', "0x1 0x0000000000000002"),
    ],
)
def test_line_that_systemd_misreads_is_overruled_by_a_plain_one(line, ports):
    once = with_port(f"{line}\n", 0x2, None, keep_all=True)
    assert once == f'{line}\n\nPORTS="{ports}"\n' == with_port(once, 0x2, None, keep_all=True)


def test_unquoted_list_loses_no_port():
    """systemd reads both ports, and the shell only the first."""
    assert with_port("PORTS=0x1 0x3\n", 0x1, None, keep_all=False) == "PORTS=0x1 0x3\n"
    with pytest.raises(FabricError, match="is not a plain list"):
        with_port("PORTS=0x1 0x3\n", 0x2, None, keep_all=False)


def test_block_replaces_only_itself():
    once = with_block("OTHER=1", "PRIORITY=1\n")
    assert once == "OTHER=1\n# BEGIN ibfabric.core.opensm\nPRIORITY=1\n# END ibfabric.core.opensm\n"
    assert with_block(once, "PRIORITY=2\n") == once.replace("PRIORITY=1", "PRIORITY=2")


def test_daemon_of_another_subnet_is_not_taken_over(monkeypatch, tmp_path):
    """One simulated host has one port, so the two ports here are made up."""
    theirs = RunningState(Daemon(Process(1, ""), tmp_path / "storage.conf", {"guid": "0x3"}, tmp_path, None), {})
    for module in (port_choice, instance):
        monkeypatch.setattr(module, "local_ports", lambda: [WAITING, SECOND])
    monkeypatch.setattr(installation.Installation, "daemons", lambda *_arguments: [theirs])
    found = instance.find_instance(
        installation.Installation(), None, WAITING.guid, tmp_path / "opensm.conf", may_move=True
    )
    assert (found.running, found.config_file, found.others) == (None, tmp_path / "opensm.conf", [theirs])
