"""The records that `apply` leaves on the managers, and what `history` makes of them."""

import os
import re
import signal
import subprocess

import pytest

from support.changes import files_of, touched
from support.labs import QUICK_TAKEOVER, wait_until
from support.sites import TENANTS_FILE, Site, git, tenants, topology_of

KEYS = {"m_key": "0x5ec2e7aa", "sa_key": "0x5ec2e7bb"}
UNROUTABLE = {"routing_engine": "torus-2QoS,no_fallback"}


def records_on(manager):
    return sorted((manager.folder / ".ibfabric").glob("history-opensm.conf/*.json"))


def commit(site, **variables):
    site.variables.update(variables)
    site.write_inventory()
    git(site.folder, "add", "-A")
    git(site.folder, "commit", "-m", "Change the tenants")
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=site.folder, text=True).strip()


def moves_in(record):
    return {
        (change["name"], *move["ports"], move["after"]) for change in record["partitions"] for move in change["members"]
    }


def test_three_commits_a_refusal_a_quarantine_and_a_takeover(start_lab, tmp_path):
    lab = start_lab(managers=2, partitions=TENANTS_FILE, options={**QUICK_TAKEOVER, **KEYS})
    site, (first, second) = Site(tmp_path / "site", lab, fabric_opensm=KEYS, fabric_hold_quarantine=True), lab.managers
    git(site.folder, "init")
    (site.folder / ".gitignore").write_text("outcome.json\nssh\n")
    site.environment.update(GITHUB_ACTOR="merger", GITHUB_TRIGGERING_ACTOR="")

    commits = [commit(site, **tenants("node0002", "node[0003-0005]"))]
    site.run("apply")
    commits.append(commit(site, **tenants("node[0002-0004]", "node0005")))
    before = files_of(lab)
    site.fail("apply", "mass_change")
    assert touched(before, files_of(lab)) == set()
    site.run("apply", fabric_allow="mass_change")
    site.run("apply", fabric_also_quarantine="node0003")
    assert second.state == "standby"

    first.stop()
    wait_until(lambda: second.state == "master" and second.has_swept, 60)
    commits.append(commit(site, **tenants("node[0002-0003]", "node[0004-0005]")))
    run = site.run("apply", unreachable=["lab-sm1"], fabric_allow="unreachable_manager")
    assert re.search(r"node0003 is held since .* by merger \(GitHub Actions\)", run.plan)
    assert second.tables(3, 4) == ["7fff", "8020 7fff"]
    assert [len(records_on(manager)) for manager in lab.managers] == [4, 5]

    text = site.run("history", unreachable=["lab-sm1"]).result["summary"]
    told = site.output("history.json")
    records = told["changes"][::-1]
    assert [(each["outcome"], commits.index(each["commit"]), each["consent"]) for each in records] == [
        ("verified", 0, []),
        ("refused", 1, []),
        ("verified", 1, ["mass_change"]),
        ("verified", 1, []),
        ("verified", 2, ["unreachable_manager"]),
    ]
    assert [each["uncommitted_changes"] for each in records] == [False] * 4 + [True]  # The inventory with its `ssh`.
    assert {each["by"] for each in records} == {"merger (GitHub Actions)"}
    assert moves_in(records[0]) == {("blue", "node0003", None), ("green", "node0003", "full")}
    assert (records[1]["digest"], moves_in(records[1])) == (records[2]["digest"], moves_in(records[2]))
    assert (moves_in(records[3]), list(told["unread"])) == ({("blue", "node0003", None)}, ["lab-sm1"])
    newest_first = [
        "node0004 joins green",
        "Verified: .*lab-sm2 is master",
        "Takeover: lab-sm2 became master, after lab-sm1",
        "Put on hold: node0003",
        "Consent: mass_change",
        "Refused.*Nothing was written",
        f"Commit {commits[0][:12]}",
    ]
    assert re.search(".*".join(newest_first), text, re.DOTALL), text
    assert not any("5ec2e7" in path.read_text() for manager in lab.managers for path in records_on(manager))


@pytest.mark.only_in_full
def test_runs_that_are_killed_or_fail(start_lab, tmp_path):
    lab = start_lab(partitions=TENANTS_FILE)
    site, master = (
        Site(tmp_path / "site", lab, **tenants("node0002", "node[0003-0005]"), fabric_commit="v7"),
        lab.master,
    )
    assert site.run("history").result["changes"] == []

    pid_file, program = tmp_path / "pid", site.program
    site.program = tmp_path / "in-own-group"
    site.program.write_text(f'#!/bin/sh\necho $$ >{pid_file}\necho {{}} >"$OUTCOME_FILE"\nexec setsid {program} "$@"\n')
    site.program.chmod(0o755)

    def kill():
        wait_until(lambda: records_on(master), 120)
        os.killpg(int(pid_file.read_text()), signal.SIGKILL)
        raise InterruptedError

    with pytest.raises(InterruptedError):
        site.run("apply", before_writing=kill)
    site.program = program
    (master.folder / ".partitions.conf.new").mkdir()  # In the way of the write.
    site.fail("apply", "cannot write")

    told = site.run("history", fabric_from="0x8020").result
    failed, killed = told["changes"]
    assert (failed["outcome"], killed["outcome"], killed["commit"]) == ("failed", "unfinished", "v7")
    assert ("cannot write" in failed["error"], moves_in(killed)) == (True, {("green", "node0003", "full")})
    site.fail("history", "No manager could be read", unreachable=["lab-sm1"])


@pytest.mark.only_in_full
def test_run_that_goes_back(start_lab, tmp_path):
    lab = start_lab(managers=2, partitions=TENANTS_FILE, options={"force_log_flush": True})
    site = Site(tmp_path / "site", lab, **tenants(), fabric_opensm=UNROUTABLE)
    site.run("apply", fabric_allow="restart", fails=True)
    (record,) = site.run("history").result["changes"]
    assert (record["outcome"], record["kept_by"], record["commit"]) == ("went_back", ["lab-sm1", "lab-sm2"], None)
    assert not any("torus" in manager.options.read_text() for manager in lab.managers)


@pytest.mark.only_in_full
def test_ufm_keeps_no_history(tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6), **tenants())
    site.add_ufm({})
    site.fail("history", "ufm keeps no history")
