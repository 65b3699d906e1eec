"""Hosts with more than one kind of RDMA device. Their ports and sysfs are made up, after captures of real ones."""

from dataclasses import replace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._live import local_ports
from ansible_collections.ibfabric.core.plugins.module_utils._live.local_ports import LocalPort, general_services_port
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon import port_choice
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.process import Daemon
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.running_state import RunningState
from ansible_collections.ibfabric.core.plugins.module_utils._system.processes import Process


def port(device, guid, number=1, state="active", is_sm_disabled=False):
    return LocalPort(device, number, guid, "InfiniBand", state, is_sm_disabled)


XDR = port("mlx5_0", 0xA, is_sm_disabled=True)
PLANES = [port("smi1", 0xA, 1, "down"), *(port("smi1", 0xA, number) for number in (2, 3, 4))]
VIRTUAL, MARKED, UNMARKED = port("mlx5_1", 0xB), port("mlx5_2", 0xC), port("mlx5_3", 0xD)
COMPUTE, STORAGE = port("mlx5_4", 0xE), port("mlx5_5", 0xF)


@pytest.fixture(autouse=True)
def sysfs(tmp_path, monkeypatch):
    functions = {VIRTUAL: "18:00.2", MARKED: "05:00.0", UNMARKED: "05:00.2", COMPUTE: "18:00.0", STORAGE: "19:00.0"}
    for number, (each, address) in enumerate(functions.items()):
        function, device = tmp_path / "pci" / f"0000:{address}", tmp_path / "infiniband" / each.device
        manager = tmp_path / "infiniband_mad" / f"issm{number}"
        for folder in (function, device, manager):
            folder.mkdir(parents=True)
        (device / "device").symlink_to(function)
        (function / "vpd").write_bytes(b"\x82\x10ConnectX-7 VA\x20MLX:" + b"SMDL=SW_MNG" * (each is MARKED))
        (manager / "ibdev").write_text(f"{each.device}\n")
        (manager / "port").write_text("1\n")
    (tmp_path / "infiniband" / VIRTUAL.device / "device" / "physfn").symlink_to("../0000:18:00.0")
    monkeypatch.setattr(local_ports, "_SYSFS", tmp_path)


def choose(ports, asked=None, present=None, **keywords):
    return port_choice.choose_port(ports, asked, present, "port_guid", **keywords)


@pytest.mark.parametrize("first", [XDR, VIRTUAL, MARKED, UNMARKED], ids=lambda each: each.device)
def test_device_that_cannot_manage_the_fabric_is_passed_over(first):
    assert choose([first, COMPUTE]) == (COMPUTE, [])
    assert choose([first, replace(COMPUTE, state="down")])[0].device == COMPUTE.device


@pytest.mark.parametrize(
    ("only", "reason"),
    [(XDR, "IsSMDisabled cannot send"), (VIRTUAL, "mlx5_1 is a virtual function"), (UNMARKED, "mlx5_3 leads to an NV")],
)
def test_host_with_no_other_device_is_told_why(only, reason):
    with pytest.raises(FabricError, match=reason):
        choose([only])


def test_xdr_port_without_its_second_device_is_told_how_to_add_it():
    with pytest.raises(FabricError, match=f"rdma dev add smi0 type SMI parent {XDR.device}"):
        choose([XDR])
    with pytest.raises(FabricError, match="Use a host with a physical port"):
        choose([replace(VIRTUAL, is_sm_disabled=True)])


def test_named_port_is_taken_unless_it_cannot_send():
    assert choose([COMPUTE, MARKED], asked=MARKED.guid) == (MARKED, [])
    with pytest.raises(FabricError, match="IsSMDisabled cannot send"):
        choose([XDR, COMPUTE], asked=XDR.guid)


@pytest.mark.parametrize("named", [{}, {"asked": XDR.guid}, {"present": XDR.guid}])
def test_two_devices_of_an_xdr_port_share_the_work(named):
    ports = [XDR, *PLANES]
    assert choose(ports, **named) == (PLANES[1], [])
    assert general_services_port(PLANES[1], ports) == XDR
    assert general_services_port(COMPUTE, [*ports, COMPUTE]) == COMPUTE


def test_port_of_the_topology_comes_before_that_of_another_subnet():
    assert choose([STORAGE, COMPUTE], known=[0x1, COMPUTE.guid]) == (COMPUTE, [])
    assert "Set port_guid" in choose([STORAGE, COMPUTE], known=[0x1])[1][0]


@pytest.fixture
def daemon_among(tmp_path, monkeypatch):
    def make(ports, holds=(), **flags):
        descriptors = [tmp_path / str(number) for number in range(len(holds))]
        for descriptor, target in zip(descriptors, holds):
            descriptor.symlink_to(target)
        monkeypatch.setattr(local_ports, "_descriptors", lambda _process: descriptors)
        monkeypatch.setattr(port_choice, "local_ports", lambda: ports)
        return RunningState(Daemon(Process(1, ""), tmp_path / "opensm.conf", flags, tmp_path, None), {})

    return make


def test_daemon_without_a_guid_is_on_the_port_that_it_holds(daemon_among):
    """The first port has come up since it started."""
    state = daemon_among([COMPUTE, STORAGE], holds=["/dev/null", "/dev/infiniband/issm4"])
    assert (port_choice.bound_port(state), port_choice.certain_port_guid(state)) == (STORAGE, STORAGE.guid)


def test_guess_at_a_daemons_port_is_not_certain(daemon_among):
    state = daemon_among([COMPUTE, STORAGE])
    assert (port_choice.bound_port(state), port_choice.certain_port_guid(state)) == (COMPUTE, None)


@pytest.mark.parametrize("flags", [{}, {"guid": "0xa"}])
def test_daemon_on_xdr_is_reached_through_a_plane(daemon_among, flags):
    state = daemon_among([XDR, *PLANES], **flags)
    assert (port_choice.bound_port(state), port_choice.certain_port_guid(state)) == (PLANES[1], XDR.guid)
