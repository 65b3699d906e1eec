import shlex
import sys
import threading

import paramiko
import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.plugin_utils._mlnx_os.ssh_target import Settings, SshTarget
from support.mlnx_os import NDR, PASSWORD
from support.mlnx_os.jump_host import JumpHost

# Stands for `ssh -W`: it joins its standard input and output to a port on loopback.
RELAY = """
import os, select, socket, sys
far = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
while True:
    ready = select.select([0, far], [], [])[0][0]
    data = far.recv(65536) if ready is far else os.read(0, 65536)
    if not data:
        break
    os.write(1, data) if ready is far else far.sendall(data)
"""


@pytest.mark.parametrize(
    "behaviour",
    [
        {"keeps_pager": True},
        {"keeps_escapes": True, "piece_size": 61},
        {"banner_delay": 0.05, "keyboard_interactive": True},
        {"prompt_style": "{host}{mode} {sign} "},
        {"prompt_style": "{star}{host} [{group}:{role}]{mode} {sign} ", "ha_group": "subnet2"},
        {"split_ends_in_interface_mode": True, "old_layout": True},
    ],
    ids="+".join,
)
def test_terminals_differ_and_results_do_not(start_switch, behaviour):
    switch = start_switch(**behaviour)
    switch.running.descriptions["1/9"] = "a description that is long enough to wrap # "
    switch.run("ib_port_split", ports="1/1-1/2", save=True)
    info = switch.run("ib_switch_info")
    assert [port["name"] for port in info["ports"] if port["split"]] == ["1/1", "1/2"]
    assert len(info["ports"]) == 40
    assert info["ports"][8]["interfaces"][0]["description"] == "a description that is long enough to wrap #"
    assert (info["hostname"], info["partitions"][0]["members"]["full"]) == ("sw1", ["ALL"])


def test_info(start_switch):
    switch = start_switch(model=NDR, split_ready=False, cabled=["1/1/2"], ha_group="pod", ha_role="standby")
    info = switch.run("ib_switch_info")
    assert switch.writes == []
    assert [info[name] for name in ("model", "chip", "version", "split_ready")] == [
        NDR,
        "Quantum-2",
        "3.11.2016",
        False,
    ]
    assert (info["ports"][1]["split"], info["ports"][1]["interfaces"][0]["physical_state"]) == (False, "LinkUp")
    assert [info["sm"][name] for name in ("enabled", "running", "ha_group", "ha_role")] == [
        False,
        False,
        "pod",
        "standby",
    ]


@pytest.mark.parametrize("keyboard_interactive", [False, True])
def test_a_rejected_password_is_tried_once(start_switch, keyboard_interactive):
    switch = start_switch(keyboard_interactive=keyboard_interactive)
    switch.settings["password"] = "wrong-one"
    session = switch.session()
    for _task in range(3):
        with pytest.raises(FabricError, match="rejected the password") as caught:
            session.show("show version")
    assert "wrong-one" not in str(caught.value)
    assert switch.logins == [("admin", "wrong-one", False)]


@pytest.mark.parametrize(
    ("known", "message"),
    [("", "is not in known_hosts"), ("{other}", "differs from the one"), ("{own}@revoked {own}", "is not in")],
)
def test_no_password_goes_to_an_unknown_host(switch, known, message):
    other = f"[127.0.0.1]:{switch.port} ecdsa-sha2-nistp256 {paramiko.ECDSAKey.generate().get_base64()}\n"
    switch.known_hosts.write_text(known.format(own=switch.known_hosts_line, other=other))
    result = switch.run("ib_switch_info", fails=True)
    assert message in result["msg"]
    assert switch.host_key.fingerprint in result["msg"]
    assert (switch.logins, result["connected"]) == ([], False)
    switch.settings["host_key_checking"] = False
    switch.run("ib_switch_info")


def test_the_switch_is_asked_for_the_type_of_key_that_is_known(switch):
    key = paramiko.RSAKey.generate(2048)
    switch.known_hosts.write_text(f"[127.0.0.1]:{switch.port} ssh-rsa {key.get_base64()}\n")
    assert switch.host_key.fingerprint in switch.run("ib_switch_info", fails=True)["msg"]
    assert switch.logins == []
    switch.other_host_keys.append(key)
    switch.run("ib_switch_info")


def test_a_key_logs_in_through_a_proxy(switch, tmp_path):
    key = paramiko.ECDSAKey.generate()
    key.write_private_key_file(tmp_path / "key")
    switch.running.authorized_keys.append(key.get_base64())
    (tmp_path / "relay.py").write_text(RELAY)
    proxy = f"ProxyCommand={sys.executable} {tmp_path}/relay.py {switch.port}"
    switch.known_hosts.write_text("behind-the-proxy " + switch.known_hosts_line.partition(" ")[2])
    switch.settings.update(host="behind-the-proxy", port=None, password=None, private_key_file=str(tmp_path / "key"))
    switch.settings["ssh_args"] += f" -o {shlex.quote(proxy)}"
    assert switch.run("ib_switch_info")["hostname"] == "sw1"
    assert set(switch.logins) == {("admin", "key", True)}


def test_a_jump_host_is_checked_and_used(switch, tmp_path):
    key = paramiko.ECDSAKey.generate()
    key.write_private_key_file(tmp_path / "key")
    with JumpHost(switch.port) as jump:
        (tmp_path / "config").write_text(f"IdentityFile {tmp_path}/key\nUserKnownHostsFile {switch.known_hosts}\n")
        switch.settings["ssh_args"] = f"-F {tmp_path}/config -J ops@127.0.0.1:{jump.port}"
        assert "Host key verification failed" in switch.run("ib_switch_info", fails=True)["msg"]
        assert switch.logins == jump.forwarded == []
        switch.known_hosts.write_text(switch.known_hosts_line + jump.known_hosts_line)
        assert switch.run("ib_switch_info")["hostname"] == "sw1"
        assert jump.forwarded == [("127.0.0.1", switch.port)]


def test_switches_behind_different_jump_hosts_do_not_share_notes(switch):
    ways = ("", "-J site-a", "-J site-b")
    targets = [SshTarget(Settings(**{**switch.settings, "ssh_args": f"-F /dev/null {way}"})) for way in ways]
    assert len({target.address for target in targets}) == 3


def test_old_firmware_is_named(start_switch):
    assert "netmiko[par4]" in start_switch(old_algorithms=True).run("ib_switch_info", fails=True)["msg"]


@pytest.mark.parametrize(
    ("command", "answer", "message"),
    [
        ("show inventory", "% Not now", "`show inventory`: the switch answered: % Not now"),
        ("show inventory", "Inventory is fine", "`show inventory` is not understood: 'Inventory is fine'"),
        ("show interfaces ib", "", "`show interfaces ib` is not understood"),
        ("show interfaces ib", "IB1/1 state:\n  Up", "`show interfaces ib` is not understood"),
        ("show system profile", "Profile : ib\nSplit Ready : true", "`show system profile` is not understood"),
        ("show ib sm", "SM Configuration\n  SM enabled: yes", "`show ib sm` is not understood"),
        ("show ib partition", "Partition Name : management", "`show ib partition` is not understood"),
    ],
)
def test_errors_and_unknown_output_stop_before_any_write(switch, command, answer, message):
    switch.faults.answers[command] = answer
    result = switch.run("internal_switch", step="apply", split_ports="1/1", partitions=[{"pkey": 16}], fails=True)
    assert message in result["msg"]
    assert switch.writes == []


def test_a_silent_switch_times_out_and_the_next_command_logs_in_again(switch):
    switch.faults.answers["show guids"] = None
    session = switch.session()
    session.open()
    switch.settings["command_timeout"] = 0.1
    patient, session.settings = session.settings, switch.session().settings
    with pytest.raises(FabricError, match=r"`show guids`: no prompt came.*ansible_command_timeout"):
        session.show("show guids")
    session.settings = patient
    assert session.show("show ib sm") == "disable"
    session.close()
    assert switch.logins == [("admin", PASSWORD, True)] * 2


def test_nothing_but_a_plain_command_is_sent_and_no_reboot_is_confirmed_by_the_way(start_switch):
    switch = start_switch(split_ready=False)
    session = switch.session()
    for command in ("show version\nreload noconfirm", "show version\r", "show ?", "show version | json-print", "a\tb"):
        with pytest.raises(FabricError, match="was not sent"):
            session.show(command)
    assert switch.writes == []
    with pytest.raises(FabricError, match="not expected and not answered"):
        session.configure("system profile ib split-ready")
    assert not switch.split_ready


def test_switch_that_closes_the_connection_first_fails_no_task(switch, monkeypatch):
    close, client = paramiko.Channel.close, threading.current_thread()

    def close_too_late(channel):
        close(channel)
        if threading.current_thread() is client:
            raise EOFError

    monkeypatch.setattr(paramiko.Channel, "close", close_too_late)
    assert switch.run("ib_switch_info")["hostname"] == "sw1"
