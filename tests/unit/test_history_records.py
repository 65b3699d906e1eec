"""The records of the history: their limits, merging them, asking them, and who and which commit they name."""

import json
import random
import subprocess

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._contract.history import LARGEST_RECORD, ManagerHistory
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import PortName
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.files import history as store
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.history.merging import merge_histories
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.history.question import Question
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.history.record import as_text, closed, cut_to_size
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.history import history_text
from ansible_collections.ibfabric.core.plugins.plugin_utils._provenance import commit_of, operator
from support.labs import host
from support.modules import ROOT
from support.presumed import guid
from support.sites import git, topology_of

SAMPLE = json.loads((ROOT / "tests" / "data" / "history-v1.json").read_text())
SET_BY_CI = ("GITHUB_TRIGGERING_ACTOR", "GITHUB_ACTOR", "GITLAB_USER_LOGIN", "SUDO_USER", "GITHUB_SHA", "CI_COMMIT_SHA")


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    for name in SET_BY_CI:
        monkeypatch.delenv(name, raising=False)


def history_of(*records, **fields):
    return ManagerHistory([(f"file{n}", json.dumps(record)) for n, record in enumerate(records)], **fields)


def text_of(history, question=None, **fields):
    records = [question.part_of(each) for each in history.records] if question else history.records
    data = {"from": question and str(question), "managers": ["sm1"], "unread": {}, "dropped_until": {}}
    return history_text({**data, **history._asdict(), "changes": records, **fields})


def test_format_1_is_still_read():
    text = text_of(merge_histories({"sm1": history_of(SAMPLE)}), dropped_until={"sm1": "20260101T000000"})
    assert "2026-03-03 10:15:02 UTC  Applied, by merger (GitHub Actions)\n  Commit 5d41402abc4b. Plan 4f53" in text
    assert "- node[0003-0004] leave blue (0x0010)" in text
    assert "sm1 has dropped its records up to 2026-01-01" in text


@pytest.mark.parametrize("order", [1, -1])
def test_end_of_a_run_is_taken_from_the_manager_that_has_it(order):
    begun = {**SAMPLE, "outcome": "unfinished", "verdict": None, "master_after": None}
    killed = {**begun, "id": "20260304", "master": "sm2"}
    histories = [("sm1", history_of(begun, is_master=True)), ("sm2", history_of(killed, SAMPLE))]
    history = merge_histories(dict(histories[::order]))
    assert [(each["outcome"], sorted(each["kept_by"]), each["previous_master"]) for each in history.records] == [
        ("unfinished", ["sm2"], "sm1"),
        ("verified", ["sm1", "sm2"], None),
    ]
    assert (history.master, history.previous_master) == ("sm1", "sm2")


def test_any_damage_leaves_out_one_record_or_none():
    def paths(value):
        children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        for key, child in children:
            yield (key,)
            yield from ((key, *rest) for rest in paths(child))

    question, left_out = Question("0x10, node0004", topology_of(6), {}), 0
    for *parents, last in paths(SAMPLE):
        for junk in (None, 7, "\x1b[2J{{ x }}", [], [[]], {}):
            record = place = json.loads(json.dumps(SAMPLE))
            for key in parents:
                place = place[key]
            place[last] = junk
            history = merge_histories({"sm1": history_of(record)})
            assert len(history.records) + len(history.problems) == 1
            left_out += len(history.problems)
            assert "\x1b" not in text_of(history)
            if all(map(question.part_of, history.records)):
                text_of(history, question)
    assert left_out > 200


def test_record_of_a_later_version_is_named():
    (problem,) = merge_histories({"sm1": history_of({"format_version": 2})}).problems
    assert problem == "sm1: file0 is in format 2. Upgrade the collection to read it."


@pytest.mark.parametrize(
    ("asked", "partitions"),
    [
        ("node0003", ["blue"]),
        ("node0004.example.org", ["blue", "green"]),
        ("node0005", ["green"]),  # A member of a partition whose settings change.
        ("node0000", None),
        ("renamed", ["blue"]),
        (host(3), ["blue"]),
        ("retired", ["green"]),
        ("retired:mlx5_0", None),
        ("@storage", ["blue"]),
        ("sm2", []),
        ("0x8010", ["blue"]),
        (0x20, ["green"]),
        ("0x30", None),
        ("blue", ["blue"]),
        ("olive", ["green"]),
        ("Acme (west), blue", ["blue"]),
    ],
)
def test_questions(asked, partitions):
    topology = topology_of(6)
    topology.names[guid(3)] = PortName("renamed", "mlx5_0")
    part = Question(asked, topology, {"storage": ["renamed"]}).part_of(SAMPLE)
    assert (part and [change["name"] for change in part["partitions"]]) == partitions


@pytest.mark.parametrize(("asked", "hint"), [("node00003", "Did you mean node0003"), ("acme", '"@acme"')])
def test_a_name_that_nothing_knows_gets_a_hint(asked, hint):
    (doubt,) = Question(asked, topology_of(6), {"acme": ["node0002"]}).doubts()
    assert hint in doubt


def test_who_had_the_key():
    text = text_of(merge_histories({"sm1": history_of(SAMPLE)}), Question("0x10", topology_of(6), {}))
    assert ("blue (0x0010) then had node0002" in text, "green" in text) == (True, False)
    with pytest.raises(FabricError, match="could be 0x10 or the decimal"):
        Question("10", topology_of(6), {})


@pytest.mark.parametrize("partitions", [1, 3000])
def test_large_record_is_cut_and_says_so(partitions):
    chance = random.Random(1)
    names = [f"h{chance.getrandbits(64):x}" for _each in range(30_000 // partitions)]
    change = {**SAMPLE["partitions"][0], "members": [{"before": None, "after": "full", "ports": names}]}
    large = {**SAMPLE, "partitions": [change] * partitions, "consent": [f"link_down:{name}" for name in names]}
    verdict = {"summary": "\U0001f600" * 10**5, "master": "sm1"}
    record = closed(cut_to_size(large), "failed", verdict, [verdict["summary"]])
    assert len(as_text(record).encode()) <= LARGEST_RECORD
    assert "was cut in: port_names, " in text_of(merge_histories({"sm1": history_of(record)}))
    assert Question("node0000", topology_of(6), {}).part_of(record), "what was cut may have named it"
    assert cut_to_size(SAMPLE) == SAMPLE


@pytest.mark.parametrize(("limit", "value"), [("MOST_RECORDS", 3), ("LARGEST_HISTORY", 35)])
def test_oldest_records_make_room(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(store, limit, value)
    options = tmp_path / "opensm.conf"
    for name in "234551":  # The last comes from a controller whose clock is behind.
        assert store.keep_record(str(options), name, name * 10) == []
    kept = store.read_history(options, is_master=False)
    assert ([text[0] for _path, text in kept.records], kept.dropped_until) == (["1", "4", "5"], "3")


def test_record_that_cannot_be_written_is_a_warning_and_makes_no_folder(tmp_path):
    (warning,) = store.keep_record(str(tmp_path / "absent" / "opensm.conf"), "1", "{}")
    assert ("may lack this run" in warning, list(tmp_path.iterdir())) == (True, [])


@pytest.mark.parametrize(
    ("environment", "start"),
    [
        ({"SUDO_USER": "oncall"}, "oncall@"),
        ({"SUDO_USER": "runner", "GITLAB_USER_LOGIN": "merger"}, "merger (GitLab CI)"),
        ({"GITHUB_ACTOR": "author", "GITHUB_TRIGGERING_ACTOR": "rerunner"}, "rerunner (GitHub Actions)"),
    ],
)
def test_who(monkeypatch, environment, start):
    assert operator({}).startswith(subprocess.check_output(["id", "-un"], text=True).strip() + "@")
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert operator({}).startswith(start)
    assert operator({"awx_user_name": "admin"}) == "admin (AWX)"


def test_commit(tmp_path, monkeypatch):
    site = tmp_path / "site"
    (site / "out" / "plan").mkdir(parents=True)
    monkeypatch.setenv("CI_COMMIT_SHA", "from-ci")
    git(tmp_path, "init")
    assert commit_of(site, site / "out" / "plan") == ("from-ci", None)
    git(tmp_path, "commit", "--allow-empty", "-m", "Start")
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=site, text=True).strip()
    (site / "out" / "plan" / "verdict.json").touch()
    assert commit_of(site, site / "out" / "plan") == (head, False)
    (site / "fabric.yml").touch()
    assert commit_of(site, site / "out" / "plan") == commit_of(site, site) == (head, True)
