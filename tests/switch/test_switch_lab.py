"""The switches that a lab emulates: which they are, who gets in, their subnet managers, and their end."""

import json
import signal
import socket
import stat
import sys
from pathlib import Path

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import render_topology_file
from ansible_collections.ibfabric.core.plugins.module_utils._lab.lab import manage_lab
from ansible_collections.ibfabric.core.plugins.module_utils._lab.switch_choice import chosen_switches
from ansible_collections.ibfabric.core.plugins.module_utils._lab.switches import emulator_process
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import SWITCH, Link, Node, Socket, Topology
from ansible_collections.ibfabric.core.plugins.module_utils._system.processes import Process
from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator.daemon import emulator_command
from ansible_collections.ibfabric.core.plugins.plugin_utils._mlnx_os.session import Session
from ansible_collections.ibfabric.core.plugins.plugin_utils._mlnx_os.ssh_target import Settings, SshTarget
from support.labs import host, wait_until
from support.mlnx_os import EDR, HDR, MODULAR, NDR
from support.modules import only_in_full, run_playbook
from support.sites import DEFAULT, partition, topology_of


def fabric(*switches, cables=()):
    """Switches are (description, ports) with the GUIDs 1, 2... Cables are (switch, port, speed), to one more switch."""
    nodes = {guid: Node(guid, SWITCH, *each, {0: guid}) for guid, each in enumerate([*switches, ("", 40)], 1)}
    links = [Link(Socket(*end), Socket(len(nodes), n), speed) for n, (*end, speed) in enumerate(cables, 1)]
    return Topology(nodes, links)


MIXED = fabric(
    ("MF0;hdr:MQM8700/U1", 81),
    ("MF0;NDR:MQM9700/U1", 65),
    ("MF0;old:MSB7800/U1", 37),
    ("MF0;core:MCS8500/L03/U2", 41),
    ("MF0;core:MCS8500/S01/U1", 41),
    ("MF0;xdr:Q3400_RA/U1", 145),
    ("Quantum Mellanox Technologies", 41),
    cables=[
        *[(1, 1, "4xHDR"), (1, 3, "2xHDR"), (1, 5, "2xHDR"), (1, 6, "2xHDR"), (1, 81, "4xHDR")],
        *[(2, 6, "4xNDR"), (4, 20, "4xHDR"), (4, 21, "4xHDR"), (5, 1, "4xHDR")],
    ],
)


def test_models_profiles_splits_and_cables_are_the_topologys():
    found = {
        each.name: (each.guid, each.model, len(each.ports), each.is_split_ready, list(each.split), list(each.cabled))
        for each in chosen_switches(MIXED, "all", [])
    }
    assert found == {
        "hdr": (1, HDR, 40, True, ["1/2", "1/3"], ["1/1", "1/2/1", "1/3/1", "1/3/2"]),
        "NDR": (2, NDR, 64, False, [], ["1/3/2"]),
        "old": (3, EDR, 36, False, [], []),
        "core": (4, MODULAR, 40, False, [], ["3/2/20"]),
    }


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("false", []),
        (None, []),
        ("old, core", [("old", 3, EDR, False), ("core", 4, MODULAR, False)]),
        ("ndr.example.org", [("ndr.example.org", 2, NDR, False)]),
        ([{"name": "sw7", "guid": "0x7", "split_ready": "yes"}], [("sw7", 7, HDR, True)]),
        ({"name": "xdr", "model": "mqm9700"}, [("xdr", 6, NDR, False)]),
        ([{"name": "hdr", "split_ready": False}], [("hdr", 1, HDR, False)]),
    ],
)
def test_switches_are_chosen_by_name_or_guid(value, expected):
    chosen = chosen_switches(MIXED, value, [])
    assert [(each.name, each.guid, each.model, each.is_split_ready) for each in chosen] == expected
    assert not any(each.split for each in chosen)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (["cor"], "cor: the topology has no switch of this name. Did you mean core?"),
        (["xdr"], "no model that can be emulated"),
        (["hdr", "HDR.example.org"], "listed once"),
        ([{"name": "lab-sm1", "guid": "0x1"}], "a name of its own"),
        ([{"name": "../x", "guid": "0x1"}], "is not a host name"),
        ([{"guid": "0x1"}], "is not a host name"),
        ([{"name": "a", "guid": "0x99"}], "no switch with the GUID"),
        ([{"name": "hdr", "modle": "QM9700"}], "Did you mean model"),
        ([{"name": "hdr", "model": "SN2700"}], "is not one of QM8700"),
        ([{"name": "hdr", "split_ready": "maybe"}], "true or false"),
        ([{"name": "old", "split_ready": True}], "cannot be split-ready"),
        (["hdr"] * 401, "at most 400"),
    ],
)
def test_a_bad_choice_is_refused(value, words):
    with pytest.raises(FabricError, match=f"^lab_switches: .*{words}"):
        chosen_switches(MIXED, value, ["lab-sm1"])


def test_all_of_no_switch_is_refused():
    with pytest.raises(FabricError, match="no switch of the topology has a host name"):
        chosen_switches(fabric(), "all", [])


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "paramiko", None)
    with pytest.raises(FabricError, match=r"required Python library \(paramiko\)"):
        emulator_command()


def hosts_of(lab):
    return json.loads((lab.folder / "inventory.yml").read_text())["ib_switches"]["hosts"]


def settings_of(lab, name, **others):
    variables = hosts_of(lab)[name]
    own = {word: variables[f"ansible_{word}"] for word in ("host", "port", "password", "timeout")}
    own.update({word: variables[f"ansible_mlnx_os_{word}"] for word in ("factory_password", "ssh_args")})
    return Settings(**{**own, **others}, state_dir=str(lab.folder), run_dir=str(lab.folder))


def listening_addresses(pid):
    sockets = {str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()}
    tables = [path for path in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if path.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    listening = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    return [int(address.partition(":")[0], 16).to_bytes(4, sys.byteorder) for address in listening]


def test_only_the_labs_own_passwords_open_its_switches(start_lab):
    lab = start_lab(switches="all", emulator=emulator_command(), start_managers=False)
    hosts, process = hosts_of(lab), emulator_process(lab.folder)
    assert list(hosts) == lab.result["switches"] == ["leaf0", "leaf1", "leaf2", "spine0", "spine1"]
    assert listening_addresses(process.pid) == [socket.inet_aton("127.0.0.1")] * 5
    passwords = {value for each in hosts.values() for name, value in each.items() if name.endswith("password")}
    assert len(passwords) == 10
    modes = [stat.S_IMODE((lab.folder / name).stat().st_mode) for name in ("inventory.yml", "switches")]
    assert modes == [0o600, 0o700]
    assert SshTarget(settings_of(lab, "leaf0", host="leaf0.invalid")).host == "127.0.0.1"

    session = Session(settings_of(lab, "leaf0"))
    session.wipe("system profile ib split-ready", 60)
    assert "Split Ready            : yes" in session.show("show system profile")
    session.close()
    log = (lab.folder / "switches" / "leaf0.log").read_text()
    assert log.count("login: admin accepted") == 2
    with pytest.raises(FabricError, match="rejected the password"):
        Session(settings_of(lab, "leaf0", password="admin")).open()
    seen = repr(lab.result) + log + Path(f"/proc/{process.pid}/cmdline").read_text()
    assert not [password for password in passwords if password in seen]


def test_a_switchs_manager_runs_and_ends_with_the_lab_even_after_a_crash(start_lab):
    lab = start_lab(switches=["leaf1"], emulator=emulator_command(), start_managers=False)
    session = Session(settings_of(lab, "leaf1"))
    member = int(host(2), 16).to_bytes(8, "big").hex(":")
    for command in ("ib partition blue pkey 0x10", f"ib partition blue member {member} type full", "ib sm"):
        session.configure(command)
    session.close()
    assert "sm guid 0x2c90200b00001" in lab.master.tool("sminfo")
    assert lab.master.tables(2, 3) == ["ffff 8010", "ffff"]
    assert not manage_lab({**lab.parameters, "state": "present"}, False)["changed"]

    first, opensm = emulator_process(lab.folder), Process.with_id(int((lab.folder / "sm9" / "opensm.pid").read_text()))
    first.send(signal.SIGKILL)
    wait_until(lambda: not first.is_alive)
    assert manage_lab({**lab.parameters, "state": "present"}, False)["changed"]
    second = emulator_process(lab.folder)
    assert (opensm.is_alive, second.is_alive) == (False, True)
    lab.stop()
    assert not second.is_alive
    assert not lab.folder.exists()


def test_a_folder_of_the_users_is_in_the_way_only_of_switches(start_lab, tmp_path):
    notes = tmp_path / "lab0" / "switches" / "notes"
    notes.parent.mkdir(parents=True)
    notes.write_text("mine")
    lab = start_lab(start_managers=False)
    assert "ib_switches" not in (lab.folder / "inventory.yml").read_text()
    with pytest.raises(FabricError, match="switches is in the way"):
        manage_lab({**lab.parameters, "state": "present", "switches": "all", "emulator": emulator_command()}, False)
    assert notes.read_text() == "mine"


def test_an_emulator_that_does_not_start_leaves_no_lab(start_lab, tmp_path):
    with pytest.raises(FabricError, match="the emulated switches did not start: no luck"):
        start_lab(switches="all", emulator=[sys.executable, "-S", "-c", "print('no luck')"])
    assert not (tmp_path / "lab0").exists()


@only_in_full
def test_the_fabric_playbooks_run_on_a_lab_whose_manager_is_a_switch(tmp_path):
    (tmp_path / "topology.yml").write_text(render_topology_file(topology_of(6)))
    variables = {"fabric_dir": str(tmp_path), "fabric_managed_pkeys": "all"}
    variables["fabric_partitions"] = [DEFAULT, partition(0x10, "blue", "node[0002-0003]", index0=False)]
    site = {
        "ib_subnet_managers": {"hosts": {"spine0": None}, "vars": variables},
        "ib_switches": {"hosts": {"leaf1": {"switch_split_ports": ["1/1"]}}},
    }
    (tmp_path / "site.json").write_text(json.dumps(site))
    (tmp_path / "host_vars").mkdir()
    real_switch = {"ansible_host": "leaf1.invalid", "ansible_ssh_args": "-o HostName=leaf1.invalid"}
    (tmp_path / "host_vars" / "leaf1.json").write_text(json.dumps(real_switch))
    role = {"role": "ibfabric.core.lab", "lab_dir": str(tmp_path / "lab"), "lab_hosts": 6, "lab_strict": True}
    role.update(lab_group="ib_observers", lab_start_managers=False, lab_switches=["spine0", "leaf1"])
    reading = {"hosts": "ib_switches", "gather_facts": False, "tasks": [{"ibfabric.core.ib_switch_info": {}}]}
    plays = [{"hosts": "localhost", "gather_facts": False, "roles": [role]}, reading]
    (tmp_path / "lab.yml").write_text(json.dumps(plays))
    inventories = ("-i", tmp_path / "lab" / "inventory.yml", "-i", tmp_path / "site.json")
    try:
        output = run_playbook(tmp_path / "lab.yml", "-vvv")
        assert "ok: [leaf1]" in output
        assert "Lab-" not in output
        consent = "fabric_allow=mass_change,switch_reset:leaf1,link_down:leaf1"
        assert "qsfp-split-2" in run_playbook(*inventories, "ibfabric.core.plan")
        run_playbook(*inventories, "ibfabric.core.apply", "-e", consent)
        assert "11 of 11 ports, 1 manager (spine0 is master)" in run_playbook(*inventories, "ibfabric.core.verify")
    finally:
        manage_lab({"dir": str(tmp_path / "lab"), "state": "absent"}, False)
