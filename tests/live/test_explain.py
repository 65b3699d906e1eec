"""What `explain` says beside yes and no, what it says without evidence, and the lookup with the same settings."""

import json

import pytest

from support.changes import files_of, touched
from support.explaining import explain
from support.labs import DEFAULT_RULE, QUICK_TAKEOVER, host, wait_until
from support.sites import TENANTS_FILE, Site, has_path, tenants

STORAGE = {"pkey": 0x30, "name": "storage", "members": {"full": ["node0001"], "limited": ["node[0002-0005]"]}}
STORAGE_RULE = f"storage=0x0030 : {host(1)}=full, {', '.join(host(number) for number in range(2, 6))};\n"


@pytest.fixture
def site(start_tenant_site):
    """Blue and green are isolated, and node0001 serves both through a partition that is not on index 0."""
    site = start_tenant_site(TENANTS_FILE + STORAGE_RULE)
    site.variables["fabric_partitions"].append(STORAGE)
    return site


def test_playbook_passes_on_no_and_changes_nothing(site):
    before = files_of(site.lab)
    run = site.run("explain", fabric_from="node0002", fabric_to="node0004")
    report = site.output("explain.json")
    assert (
        (run.result["can_talk"], run.result["cause"]) == (report["can_talk"], report["cause"]) == (False, "partition")
    )
    assert "No: node0002 cannot talk to node0004. Cause: partition." in run.output
    assert (report["groups"][0]["isolated_by"], report["change"]["breaks"]) == (["apart"], ["apart"])
    assert (run.changed, touched(before, files_of(site.lab))) == ([], set())


def test_playbook_fails_without_a_reading_and_leaves_no_old_answer(site):
    assert site.run("explain", fabric_from="node0002", fabric_to="node0003").result["can_talk"] is True
    site.run("explain", fails=True, unreachable=["lab-sm1"], fabric_from="node0002", fabric_to="node0003")
    report = site.output("explain.json")
    assert (report["passed"], report["can_talk"], report["cause"]) == (False, None, None)


def test_key_that_is_not_on_index_0_and_has_no_broadcast_group(site):
    report = explain(site, "node0002", "node0001")
    (group,) = report["groups"]
    assert (report["can_talk"], group["index0"], group["ipoib"]) == (True, False, False)
    assert group["in_git"] == [{"pkey": "0x0030", "name": "storage"}]
    assert "storage (0x0030) has no broadcast group" in group["ipoib_problem"]
    slot = site.lab.master.slots(site.lab.master.lids()[host(2)]).index("0030")
    environment = group["settings"][0]["environment"]
    assert (environment["NCCL_IB_PKEY"], environment["UCX_IB_PKEY"]) == (str(slot), "0x0030")


def test_smallest_change_passes_apply_and_joins_them(site):
    site.variables["fabric_rules"] = []
    change = explain(site, "node0002", "node0004")["change"]
    assert (change["name"], change["full"], change["limited"], change["breaks"]) == ("blue", ["node0004"], [], [])
    assert (change["were_limited"], change["have_other_index0"]) == ([], ["node0004"])
    site.variables["fabric_partitions"][1].update(members={"full": ["node[0002-0004]"]}, index0=["node[0002-0003]"])
    site.run("apply")
    assert has_path(site.lab.master, host(2), host(4))


def test_smallest_change_says_when_a_limited_member_becomes_full(site):
    del site.variables["fabric_partitions"][1:3]
    report = explain(site, "node0002", "node0004")
    change = report["change"]
    assert (change["name"], change["were_limited"], change["have_other_index0"]) == ("storage", change["full"], [])
    assert f'or add "!{change["full"][0]}" to that.' in report["summary"]


def test_selectors_count_pairs_of_hosts(site):
    report = explain(site, "node[0002-0004]", "node0005")
    assert (report["can_talk"], report["cause"]) == (False, "partition")
    assert report["host_pairs"] == {"can_talk": 1, "cannot_talk": 2, "unknown": 0}


def test_ports_that_differ_from_git(start_tenant_site):
    site = start_tenant_site(f"{DEFAULT_RULE}blue=0x0010, indx0 : {host(2)}=full, {host(4)}=full;\n")
    opened = explain(site, "node0002", "node0004")
    assert opened["can_talk"] is True
    assert "This breaks the rule 'apart'." in opened["summary"]
    assert "a full member of blue (0x0010), where git does not have it" in opened["ports"][1]["differences"]
    closed = explain(site, "node0002", "node0003")
    assert (closed["cause"], closed["change"]) == ("partition", None)
    assert "Git joins them in blue (0x0010).\n  The ports differ from git." in closed["summary"]
    assert "as after a quarantine that is not held" in closed["summary"]


def test_ipoib_is_not_taken_on_gits_word(start_lab, tmp_path):
    site = Site(tmp_path / "site", start_lab(managers=2, partitions=TENANTS_FILE), **tenants())
    site.variables["fabric_partitions"][1]["ipoib"] = True
    answers = [explain(site, "node0002", "node0003", readers=[place])["groups"][0]["ipoib"] for place in (0, 1)]
    assert answers == [False, None]


def test_hung_host_is_neither_yes_nor_no(site):
    site.lab.hang(3)
    report = explain(site, "node0002", "node0003")
    assert (report["can_talk"], report["cause"]) == (None, None)
    assert "node0003:mlx5_0 has an active link on leaf1/2, and does not answer" in report["doubt"]


def test_mistake_in_git_does_not_stand_in_the_way(site):
    site.variables["fabric_partitions"].append({"pkey": 0x40, "members": {"full": ["nobody"]}})
    report = explain(site, "node0002", "node0003")
    assert report["can_talk"] is True
    assert "nobody" in report["warnings"][0]


def test_held_quarantine_is_known_after_a_takeover_and_a_damaged_record_is_named(start_lab, tmp_path):
    lab = start_lab(managers=2, partitions=TENANTS_FILE, options=QUICK_TAKEOVER)
    site, (first, second) = Site(tmp_path / "site", lab, **tenants()), lab.managers
    site.environment["GITLAB_USER_LOGIN"] = "night\x1b[31m"
    site.run("apply", fabric_hold_quarantine=True, fabric_also_quarantine="node0003")
    first.stop()
    wait_until(lambda: second.state == "master" and second.has_swept, 60)
    report = explain(site, "node0002", "node0003", readers=[1])
    assert (report["cause"], [port["differences"] for port in report["ports"]]) == ("quarantine", [[], []])
    assert "UTC, by night?[31m (GitLab CI)" in report["summary"]

    (second.folder / ".ibfabric" / "quarantine-opensm.conf.json").write_text("{")
    report = explain(site, "node0002", "node0003", readers=[1])
    assert report["can_talk"] is False
    assert "quarantine-opensm.conf.json is damaged" in report["warnings"][0]


def test_host_alone_and_the_lookup_give_the_ports_own_slots(site, tmp_path):
    run = site.run("explain", fabric_from="node0002")
    slots = site.lab.master.slots(site.lab.master.lids()[host(2)])
    (port,) = run.result["ports"]
    assert port["switch_ports"] == ["leaf1/1"]
    assert {(key["slot"], key["pkey"], key["name"], key["membership"]) for key in port["keys"]} == {
        (0, "0x0010", "blue", "full"),
        (slots.index("0030"), "0x0030", "storage", "limited"),
        (slots.index("7fff"), "0x7fff", "Default", "limited"),
    }

    asked = {"first": "", "git": ", partition='storage'", "read": ", partition=48, slots_from='.plan/explain.json'"}
    looked_up = {
        name: f"{{{{ lookup('ibfabric.core.host_settings', 'node0002'{more}) }}}}" for name, more in asked.items()
    }
    task = {"copy": {"content": "{{ found | to_json }}", "dest": str(tmp_path / "found.json")}}
    play = {"hosts": "localhost", "gather_facts": False, "vars": {"found": looked_up}, "tasks": [task]}
    (tmp_path / "lookup.yml").write_text(json.dumps([play]))
    site.run(tmp_path / "lookup.yml")
    found = json.loads((tmp_path / "found.json").read_text())
    printed = {each["name"]: each["environment"] for each in run.result["settings"]}
    assert found["first"]["environment"] == printed["blue"]
    assert printed["blue"] == {
        "NCCL_IB_HCA": "=mlx5_0:1",
        "UCX_NET_DEVICES": "mlx5_0:1",
        "NCCL_IB_PKEY_VALUE": "0x0010",
        "UCX_IB_PKEY": "0x0010",
        "NCCL_IB_PKEY": "0",
    }
    assert found["read"]["environment"] == printed["storage"]
    assert printed["storage"]["NCCL_IB_PKEY"] == str(slots.index("0030"))
    assert "NCCL_IB_PKEY" not in found["git"]["environment"]
    assert (found["git"]["ipoib_pkey"], found["git"]["ipoib_child_on"]) == ("0x8030", ["mlx5_0"])
