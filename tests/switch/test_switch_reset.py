"""The change of profile reboots the switch with no configuration."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.labs import ISOLATING_DEFAULT, tenant
from support.mlnx_os import PASSWORD, Faults

RESET = "system profile ib split-ready"


@pytest.fixture
def switch(start_switch):
    return start_switch(split_ready=False, port_count=2)


def split(switch, **options):
    consent = {"allow_reset": True, "backup_path": str(switch.folder / "backups" / "sw.cfg")}
    return switch.run("ib_port_split", ports="1/1", save=True, **{**consent, **options})


def test_no_reset_without_consent(switch):
    result = split(switch, allow_reset=False, fails=True)
    assert "deletes its whole configuration" in result["msg"]
    assert (result["needs_reset"], result["changed"], switch.writes) == (True, False, [])
    assert not switch.run("ib_port_split", ports="1/1", state="unsplit")["changed"]
    assert split(switch, check=True)["commands"][0] == RESET
    assert (switch.writes, (switch.folder / "backups").exists()) == ([], False)


def test_the_backup_is_whole_private_and_on_disk_before_the_reset(start_switch):
    switch = start_switch(split_ready=False, keeps_pager=True, piece_size=50)
    switch.running.descriptions = {f"1/{port}": f"unsaved {port}" for port in range(1, 41)}
    earlier, copy, at_reset = switch.folder / "sw.cfg", switch.folder / "sw.cfg.1", []
    earlier.write_text("the only good copy")
    switch.on_event = lambda kind, text: text == RESET and at_reset.append(copy.read_text())
    result = split(switch, backup_path=str(earlier))
    assert all(f'   interface ib 1/{port} description "unsaved {port}"\n' in at_reset[0] for port in range(1, 41))
    assert at_reset[0].endswith("\ncli default prefix-modes enable\n")
    assert (earlier.read_text(), copy.stat().st_mode & 0o777, result["backup_file"]) == (
        "the only good copy",
        0o600,
        str(copy),
    )
    assert all(words in result["warnings"] for words in ("wiped", str(copy), "port numbers have changed"))
    assert (switch.saved.split, switch.saved.passwords["admin"]) == ({"1/1"}, PASSWORD)
    assert switch.saved.passwords["monitor"] not in (PASSWORD, "admin")
    assert switch.logins == [("admin", PASSWORD, True), ("admin", "admin", True)]


@pytest.mark.parametrize("listing", ["", "% Busy", "##\nno cli default prefix-modes enable\n   hostname sw1"])
def test_no_reset_without_a_whole_configuration(switch, listing):
    switch.faults.answers["show running-config"] = listing
    assert "show running-config" in split(switch, fails=True)["msg"]
    assert switch.writes == []


def test_no_reset_without_a_place_for_the_backup(switch):
    for path in (switch.folder, switch.known_hosts / "sw.cfg"):
        assert "was not reset" in split(switch, backup_path=str(path), fails=True)["msg"]
        assert switch.writes == []


def test_no_reset_that_would_lock_us_out(switch):
    switch.running.passwords["ansible"], switch.settings["user"] = PASSWORD, "ansible"
    assert "deletes the account ansible" in split(switch, fails=True)["msg"]
    assert switch.writes == []


def test_a_new_host_key_gets_no_password_and_the_next_run_finishes(start_switch):
    switch = start_switch(split_ready=False, reset_changes_host_key=True)
    result = split(switch, fails=True)
    assert switch.host_key.fingerprint in result["msg"]
    assert result["backup_file"] in result["msg"]
    assert (result["changed"], len(switch.logins)) == (True, 1)
    switch.known_hosts.write_text(switch.known_hosts_line)
    assert "first-login questions" in split(switch)["warnings"]
    assert switch.saved.split == {"1/1"}


def test_without_host_key_checking_a_new_key_is_still_reported(start_switch):
    switch = start_switch(split_ready=False, reset_changes_host_key=True)
    switch.settings["host_key_checking"] = False
    assert switch.host_key.fingerprint not in split(switch, check=True)["warnings"]
    assert "host key changed" in split(switch)["warnings"]


def test_the_first_login_needs_consent_too(start_switch):
    switch = start_switch(split_ready=False, factory=True)
    for options in ({"allow_reset": False}, {"check": True}):
        split(switch, **options, fails=True)
        assert switch.logins == [("admin", PASSWORD, False)]
    switch.settings["password"] = "admin"
    assert "first-login questions" in split(switch, check=True, fails=True)["msg"]
    assert switch.running.asks_wizard


def test_a_switch_that_keeps_the_factory_password_is_reported(start_switch):
    assert "has the factory password" in split(start_switch(split_ready=False, reset_asks_wizard=False))["warnings"]


def test_a_password_that_the_wizard_refuses(start_switch):
    assert "stronger" in split(start_switch(split_ready=False, shortest_password=20), fails=True)["msg"]


def test_a_cut_at_any_step_around_the_reset_is_mended_by_the_next_run(start_switch, monkeypatch):
    def new_switch(**cut):
        switch = start_switch(split_ready=False, boot_refusals=1, port_count=1)
        switch.faults = Faults(**cut)
        switch.hasten_logins(monkeypatch)
        return switch

    split(uncut := new_switch())
    assert RESET in uncut.commands
    for step in range(uncut.commands.index("show running-config"), len(uncut.commands)):
        switch = new_switch(cut_after=step)
        split(switch, fails=None)
        switch.faults = Faults()
        (switch.folder / "switch-reset").unlink(missing_ok=True)  # A run's folder ends with it.
        split(switch)
        assert (switch.saved.split, switch.saved.passwords["admin"]) == ({"1/1"}, PASSWORD)


def test_the_password_that_the_wizard_got_is_no_longer_taken_for_rejected(start_switch):
    switch = start_switch(factory=True)
    session = switch.session()
    session.open(first_login=True)
    session.close()  # As at the end of a play.
    assert session.show("show ib sm") == "disable"
    session.close()


def test_another_switch_at_the_address_is_left_alone(switch):
    other = {"show inventory": "CHASSIS  MQM8700-HS2F  MT2000X00002  N/A  A1"}
    switch.on_event = lambda kind, text: kind == "reset" and switch.faults.answers.update(other)
    assert "another switch answers" in split(switch, fails=True)["msg"]
    assert switch.writes[-1] == RESET


def test_resets_take_turns(start_switch):
    switches, events = [start_switch(split_ready=False) for _number in range(3)], []
    for switch in switches:
        switch.on_event = lambda kind, text, port=switch.port: events.append((kind, port))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(split, switches))
    away = set()
    for kind, port in events:
        away = away | {port} if kind == "reset" else away - {port} if kind == "login" else away
        assert len(away) <= 1
    assert [switch.saved.split for switch in switches] == [{"1/1"}] * 3


def test_after_a_switch_that_stays_away_no_other_is_reset(start_switch, switch):
    lost = start_switch(name="leaf9", split_ready=False, boot_refusals=10**6)
    assert "did not come back" in split(lost, reset_timeout=0, fails=True)["msg"]
    assert "the reset of leaf9 failed" in split(switch, fails=True)["msg"]
    assert switch.writes == []


def test_the_manager_returns_after_a_reset_and_only_behind_its_partitions(switch):
    switch.run("ib_switch_partition", partitions=[ISOLATING_DEFAULT, tenant(0x10, 1, 2, ipoib=True, mtu=4096)])
    switch.run("ib_switch_sm", enabled=True, priority=9)
    partitions = switch.running.partitions
    task = {"split_ports": "1/1", "allow_reset": True, "backup_path": str(switch.folder / "b")}
    assert not switch.run("internal_switch", step="plan", **task)["sm"]["enabled_after"]
    planned = switch.run("internal_switch", step="plan", sm={"enabled": True}, **task)
    assert (planned["needs_reset"], planned["sm"]["enabled_after"], switch.writes) == (True, True, [])
    done = switch.run("internal_switch", step="apply", sm={"enabled": True}, **task)
    assert done["commands"] == planned["commands"]
    assert done["commands"][-2:] == ["ib sm sm-priority 9", "ib sm"]
    assert switch.running.partitions == partitions


def test_a_run_that_stops_after_the_reset_does_not_lead_to_an_open_fabric(switch):
    switch.run("ib_switch_partition", partitions=[ISOLATING_DEFAULT, tenant(0x10, 1, 2)])
    switch.run("ib_switch_sm", enabled=True, priority=9)
    partitions, switch.behaviour.reset_changes_host_key = switch.running.partitions, True
    task = {"split_ports": "1/1", "sm": {"enabled": True}, "allow_reset": True, "backup_path": str(switch.folder / "b")}
    switch.run("internal_switch", step="apply", **task, fails=True)
    switch.known_hosts.write_text(switch.known_hosts_line)
    split(switch)
    assert "are put back" in switch.run("internal_switch", step="apply", **task)["warnings"]
    assert (switch.running.partitions, switch.running.sm_priority, switch.writes[-1]) == (partitions, 9, "ib sm")
    assert not list(switch.folder.glob("state/unfinished/*"))
