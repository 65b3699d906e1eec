"""The playbook selfcheck. Most cases go through its module, and the function that decides whether the run fails."""

import json
import shutil

import pytest

from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.selfcheck import problem_in
from support.labs import host
from support.modules import only_in_full
from support.sites import TENANTS_FILE, Site
from support.surveys import KEYS, PROTECTED, shows_a_key, survey

NODE_DESCRIPTION, PORT_INFO, PKEY_TABLE = 0x10, 0x15, 0x16


def statuses(entry):
    """Of the comparisons that do not agree."""
    return {each["name"]: each["status"] for each in entry["comparisons"] if each["status"] != "agree"}


def comparison(entry, name):
    return next(each for each in entry["comparisons"] if each["name"] == name)


def wrap(manager, folder, tool, script):
    """Puts a script in the tool's place on the manager's host. "$REAL" is the tool."""
    folder.mkdir(exist_ok=True)
    (folder / tool).write_text(f"#!/bin/sh\nREAL={shutil.which(tool, path='/usr/sbin:/usr/bin')}\n{script}\n")
    (folder / tool).chmod(0o755)
    python = manager.folder / "python"
    python.write_text(python.read_text().replace("\nexec ", f'\nPATH="{folder}:$PATH" exec '))


def test_an_inventory_is_enough_on_a_protected_fabric_and_one_false_reply_fails_the_run(start_lab, tmp_path):
    lab = start_lab(strict=True, options=PROTECTED, partitions=TENANTS_FILE)
    for tool in ("ibnetdiscover", "smpquery", "sminfo", "saquery"):
        wrap(lab.master, tmp_path / "bin", tool, f'echo "$0 $*" >>{tmp_path}/commands\nexec "$REAL" "$@"')
    site, before = Site(tmp_path / "site", lab), lab.wrong_keys()
    site.topology_file.unlink()

    run = site.run("selfcheck", "-vvv")
    report = site.output("selfcheck.json")
    entry = report["hosts"]["lab-sm1"]
    assert (report["passed"], run.result["passed"], run.changed, statuses(entry)) == (True, True, [], {})
    assert [each["compared"] for each in entry["comparisons"]] == [11, 6, 12, 12, 11, 17, 11, 1, 8, 1]
    assert (entry["versions"]["opensm"]["build"], entry["versions"]["opensm"]["version"][:4]) == ("upstream", "3.3.")
    assert "agree in 10 comparisons." in run.output
    commands = (tmp_path / "commands").read_text()
    assert "pkeys" in commands
    assert not shows_a_key(commands + run.output + json.dumps(report))
    assert lab.wrong_keys() == before

    lab.falsify(3, PKEY_TABLE, 4, b"\x80\x20", program="python", times=1)
    site.fail("selfcheck", "a reply was damaged")
    report = site.output("selfcheck.json")
    assert (report["passed"], statuses(report["hosts"]["lab-sm1"])) == (False, {"pkey_tables": "unsteady"})
    assert f'{host(3)}: we read pkeys ["0x8010", "0x7fff", "0x8020"]' in report["summary"]


def test_replies_that_we_always_read_otherwise_are_a_disagreement(start_lab):
    lab = start_lab(strict=True)
    lab.falsify(2, NODE_DESCRIPTION, 0, b"mode", program="python")
    lab.falsify(3, PORT_INFO, 34, b"\x80", program="python")
    lab.falsify(4, PKEY_TABLE, 2, b"\x80\x20", program="python")
    entry = survey(lab.master, "selfcheck")
    assert statuses(entry) == dict.fromkeys(("nodes", "port_info", "pkey_tables"), "disagree")
    (difference,) = comparison(entry, "port_info")["differences"]
    assert (difference["ours"], difference["theirs"]) == ({"m_key_protection_level": 2}, {"m_key_protection_level": 0})
    assert "Please report it" in problem_in({"sm": entry})


def test_a_hung_host_is_named_and_is_nobodys_fault(start_lab):
    lab = start_lab(strict=True, packet_timeout=20)
    lab.hang(3)
    entry = survey(lab.master, "selfcheck")
    assert (statuses(entry), problem_in({"sm": entry}), entry["end_ports"]) == ({}, None, 10)
    assert "port 2 of 0x0002c90200b00001" in entry["silent"][0]


def test_a_cable_that_is_pulled_between_the_readings_is_no_disagreement(start_lab, tmp_path):
    lab = start_lab()
    pull = f"echo 'Unlink {lab.link_of(3)}' >{lab.folder}/console"
    wait = 'while "$REAL" | grep -q node0003; do :; done'
    wrap(
        lab.master,
        tmp_path / "bin",
        "ibnetdiscover",
        f'[ "$1" = --version ] || {{ {pull}; {wait}; }}\nexec "$REAL" "$@"',
    )
    entry = survey(lab.master, "selfcheck")
    assert (statuses(entry)["cables"], set(statuses(entry).values())) == ("unsteady", {"unsteady"})
    assert "Run again" in problem_in({"sm": entry})


def test_a_tool_that_breaks_or_prints_something_else_is_no_pass(manager, tmp_path):
    wrap(manager, tmp_path / "bin", "ibnetdiscover", "exit 0")
    wrap(manager, tmp_path / "bin", "smpquery", "echo 'Lid = 3'")
    wrap(manager, tmp_path / "bin", "sminfo", "echo 'sminfo: iberror: failed: query'; exit 255")
    wrap(manager, tmp_path / "bin", "saquery", "echo 'no such library' >&2; exit 127")
    entry = survey(manager, "selfcheck")
    assert list(statuses(entry).values()) == ["failed"] * 10
    assert comparison(entry, "paths")["reason"] == "saquery ended with status 127: no such library"
    assert "Not all comparisons could be made on sm" in problem_in({"sm": entry})


def test_a_fabric_without_a_manager_is_compared_from_a_host_without_opensm(start_lab):
    entry = survey(start_lab(start_managers=False).master, "selfcheck", is_manager=False, executable="/no/opensm")
    assert statuses(entry) == dict.fromkeys(("managers", "paths", "groups"), "skipped")
    assert (entry["versions"]["opensm"], problem_in({"observer": entry})) == (None, None)


def test_an_observer_without_the_key_says_so_and_sends_no_wrong_one(start_lab):
    lab = start_lab(strict=True, options=PROTECTED, partitions=TENANTS_FILE)
    before = lab.wrong_keys()
    for options, words in (({}, "Give it as m_key in fabric_opensm"), ({"m_key_per_port": True}, "has no M_Keys")):
        (lab.master.folder / "guid2mkey").unlink(missing_ok=True)
        entry = survey(lab.master, "selfcheck", is_manager=False, options=options)
        assert list(statuses(entry).values()) == ["skipped"] * 10
        assert words in comparison(entry, "nodes")["reason"]
    assert lab.wrong_keys() == before


def test_with_a_key_for_each_port_only_ibnetdiscover_is_left_out(start_lab):
    lab = start_lab(strict=True, options={**PROTECTED, "sweep_interval": 0}, partitions=TENANTS_FILE)
    own_key, manager = "0x0000000000abcdef", lab.master
    manager.tool("ibportstate", *manager.key_option, manager.lids()[host(3)], "1", "mkey", own_key)
    cache = manager.folder / "guid2mkey"
    cache.write_text(cache.read_text().replace(f"{host(3)} {KEYS['m_key']}", f"{host(3)} {own_key}"))
    before = lab.wrong_keys()
    entry = survey(manager, "selfcheck")
    assert statuses(entry) == dict.fromkeys(("nodes", "ports", "cables", "speeds"), "skipped")
    assert (comparison(entry, "pkey_tables")["compared"], problem_in({"sm": entry})) == (11, None)
    assert lab.wrong_keys() == before


@only_in_full
def test_a_large_fabric_is_sampled_with_each_kind_of_device(start_lab):
    entry = survey(start_lab(hosts=200).master, "selfcheck")
    assert (statuses(entry), len(entry["sample"]), comparison(entry, "ports")["compared"]) == ({}, 32, 200)
    assert {guid[:10] for guid in entry["sample"]} == {"0x0002c903", "0x0002c902"}  # Adapters and switches.


@only_in_full
@pytest.mark.parametrize("kind", ["ufm", "switch"])
def test_both_playbooks_look_through_an_observer(kind, start_lab, start_ufm, start_switch, tmp_path):
    lab = start_lab(strict=True, options=PROTECTED, partitions=TENANTS_FILE)
    site = Site(tmp_path / "site", lab, fabric_opensm={"m_key": KEYS["m_key"]})
    if kind == "ufm":
        site.add_ufm(start_ufm().login)
    else:
        site.host_variables = {}
        site.add_switch(start_switch(), is_manager=True)
    site.fail("selfcheck", "Add a Linux host on the fabric to the group ib_observers")
    site.fail("audit", "The ports were not read.*ib_observers")
    assert site.output("audit-nvidia.json")["success"] is False

    site.add_observer("watcher", lab.master)
    before = lab.wrong_keys()
    site.run("selfcheck")
    assert statuses(site.output("selfcheck.json")["hosts"]["watcher"]) == {}
    site.run("audit")
    found = {check["id"]: check["status"] for check in site.output("audit.json")["checks"]}
    assert [found[name] for name in ("m_key", "enforcement", "sa_key")] == ["good", "good", "unknown"]
    assert found["unlisted_managers"] == found["default_partition"] == ("good" if kind == "ufm" else "unknown")
    assert lab.wrong_keys() == before

    site.fail("selfcheck", "Not all comparisons could be made on watcher", unreachable=["watcher"])
    site.fail("audit", "watcher: it is unreachable", unreachable=["watcher"])
