"""`review`, on repositories in which a branch has changed. One playbook reviews them all, to save time."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import render_topology_file
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.plugin_utils._base_commit import base_commit
from support.forges import commit_of
from support.labs import DEFAULT_RULE, host
from support.modules import COLLECTIONS, ROOT
from support.sites import GROUP, git, tenants, topology_of
from support.vault import encrypted, inline

VARIABLES = f"group_vars/{GROUP}/fabric.yml"
TOPOLOGY = render_topology_file(topology_of(8))
KEYS = {name: f"{{{{ vault_{name} }}}}" for name in ("m_key", "sm_key", "sa_key")}
CORES = [Path(sys.executable).parent, *(ROOT / ".cache" / f"{age}-core" / "bin" for age in ("oldest", "newest"))]


def hosts(**more):
    managers = {"head1": {"opensm_port_guid": host(0), "opensm_priority": 14}}
    return yaml.safe_dump({GROUP: {"hosts": managers}, **more})


def variables(**more):
    return re.sub(r"pkey: (\d+)", lambda key: f"pkey: {int(key[1]):#x}", yaml.safe_dump({**tenants(), **more}))


def with_inline_keys(m_key):
    text = variables(fabric_security_profile="tenants")
    return f"{text}fabric_opensm:\n  m_key: {m_key}  sm_key: '{{{{ vault_sm_key }}}}'\n  sa_key: {SA_KEY}"


SA_KEY = inline("0x5ec2e7aa")
SITE = {"host_vars/head1.yml": "fabric_baseline: '{{ inventory_dir }}/first.conf'", "first.conf": DEFAULT_RULE}
SITE = {**SITE, "hosts.yml": hosts(), "topology.yml": TOPOLOGY, VARIABLES: variables()}
SWITCH = {"hosts": {"leaf0": {"switch_split_ports": ["1/5"], "ansible_password": "hunter2"}}}
# By name, the files of the base, and those that the branch changes.
CASES = {
    "everything": (
        {**SITE, VARIABLES: variables(fabric_opensm={"sweep_interval": 30, "lmc": 1, "sa_key": "0x5ec2e7aa"})},
        {
            "hosts.yml": hosts(ib_switches=SWITCH).replace("14", "12"),
            "topology.yml": TOPOLOGY.replace(host(3), "0x0002c90300a00039").replace("node0007", "spare"),
            VARIABLES: variables(
                fabric_opensm={
                    "sweep_interval": "0x1e",
                    "routing_engine": ["ftree", "minhop"],
                    "sa_key": "0x5ec2e7bb",
                    "M_Key": "0x5ec2e7cc",
                    "m_ky": "0x5ec2e7dd",
                },
                fabric_rules=[],
                fabric_quarantine=["node0005"],
            ),
        },
    ),
    "inline": (
        {**SITE, VARIABLES: with_inline_keys(inline("0x5ec2e701")), "group_vars/all.yml": f"vault_sm_key: {SA_KEY}"},
        {VARIABLES: with_inline_keys(inline("0x5ec2e702"))},
    ),
    "encrypted": (
        {
            **SITE,
            VARIABLES: variables(
                fabric_security_profile="tenants", keys=KEYS, fabric_opensm="{{ keys | combine({}) }}"
            ),
            "group_vars/all/vault.yml": encrypted("vault_m_key: 2"),
        },
        {"README": "Nothing else changes."},
    ),
    "secret members": (
        SITE,
        {
            VARIABLES: variables(fabric_quarantine="{{ vault_hosts }}"),
            "group_vars/all.yml": encrypted("vault_hosts: []"),
        },
    ),
    "first": ({"README": "To come."}, SITE),
    "other inventory": ({"hosts.yml": "web:\n  hosts:\n    www:\n"}, SITE),
    "mended": ({**SITE, VARIABLES: variables(fabric_quarantine=["nobody"])}, SITE),
    "broken": (SITE, {VARIABLES: variables(fabric_rules=[{"name": "apart", "isolate": ["node0002", "node0003"]}])}),
}


def commit(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "--allow-empty", "-m", "Change")
    return commit_of(folder, "rev-parse", "HEAD")


def repository(folder, base, branch):
    folder.mkdir()
    git(folder, "init", "-b", "main")
    first = commit(folder, base)
    git(folder, "checkout", "-b", "branch")
    commit(folder, branch)
    return first


@pytest.fixture(
    scope="module",
    params=[CORES[0], *(pytest.param(core, marks=pytest.mark.only_in_full) for core in CORES[1:])],
    ids=["usual", "oldest", "newest"],
)
def reviews(request, tmp_path_factory):
    """Gives a case's folder, and what was printed for it. The current folder is the first case's."""
    folder, tasks = tmp_path_factory.mktemp("reviews"), []
    for name, (base, branch) in CASES.items():
        repository(folder / name, base, branch)
        role = {"name": "ibfabric.core.fabric", "tasks_from": "review.yml"}
        given = {"fabric_inventory": str(folder / name / "hosts.yml"), "fabric_base": "main"}
        tasks.append({"import_role": role, "vars": given, "ignore_errors": True})
    (folder / "all.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    output = subprocess.run(
        [request.param / "ansible-playbook", "-i", "localhost,", folder / "all.yml"],
        cwd=folder / "everything",
        env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS), "ANSIBLE_NOCOLOR": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
    ).stdout
    printed = dict(zip(CASES, output.split("TASK [")[1:]))
    return lambda name: (folder / name / ".plan", " ".join(printed[name].split()))


def lines_of(folder):
    return [line for line in (folder / "plan.md").read_text().splitlines() if line[:2] in ("+ ", "- ", "~ ", "! ")]


def test_it_shows_partitions_options_rules_hosts_variables_and_topology(reviews):
    folder, printed = reviews("everything")
    assert {
        "- node0005 leaves green (0x0020)",
        "! apart: is removed, and no longer proved",
        "! head1: lmc leaves git, and keeps its value on the manager",
        "~ head1: routing_engine becomes ftree,minhop, which may need a restart",
        "~ head1: sa_key gets a new value, which is not shown",
        "~ head1: sm_priority changes from 14 to 12",
        "+ New among the switches: leaf0",
        '+ leaf0: switch_split_ports gains "1/5"',
        '+ fabric_quarantine gains "node0005"',
        f"~ node0003:mlx5_0 is now the port 0x0002c90300a00039, not {host(3)}",
        f"! The port {host(7)} was node0007:mlx5_0, and is now spare:mlx5_0",
    } <= set(lines_of(folder))
    written = "".join(path.read_text() for path in folder.iterdir())
    assert [word for word in ("sweep_interval", "5ec2e7", "hunter2") if word in written + printed] == []
    assert json.loads((folder / "plan.json").read_text())["digest"] is None
    assert "is removed, and no longer proved" in (folder / "plan.html").read_text()


def test_inline_keys_need_no_password_and_a_new_one_is_noticed(reviews):
    folder, printed = reviews("inline")
    assert "ignoring" not in printed
    assert [line for line in lines_of(folder) if "not-offered" not in line] == [
        f"! The encrypted values in {VARIABLES} change. If a key does, apply may need a restart"
    ]


def test_an_encrypted_file_needs_no_password_and_is_named(reviews):
    folder, printed = reviews("encrypted")
    assert "ignoring" not in printed
    assert "No port's table changes. Rules:" in printed
    assert "Encrypted, and not read: ../encrypted/group_vars/all/vault.yml" in printed
    assert lines_of(folder) == []


def test_only_a_key_gets_a_stand_in(reviews):
    folder, printed = reviews("secret members")
    assert "fabric_quarantine of head1: it takes a value from Vault" in printed
    assert not folder.exists()


@pytest.mark.parametrize(
    ("case", "note"),
    [
        ("first", "The base has no fabric yet."),
        ("other inventory", "The base has no fabric yet."),
        ("mended", "The base's own variables are not valid: fabric_quarantine"),
    ],
)
def test_without_a_base_to_compare_with_it_says_so_and_still_proves_the_rules(reviews, case, note):
    folder, printed = reviews(case)
    assert "ignoring" not in printed
    assert "Rules: apart: holds" in printed
    assert note in (folder / "plan.md").read_text()
    assert "+ node[0002-0003] join blue (0x0010) as full members" in lines_of(folder)


def test_a_broken_rule_fails_and_is_in_the_plan(reviews):
    folder, printed = reviews("broken")
    assert "ignoring" in printed
    assert "! apart: BROKEN." in (folder / "plan.md").read_text()


@pytest.mark.parametrize("given", ["main", "origin/main", "HEAD~2", "the commit"])
def test_a_shallow_clone_gets_the_commit_that_the_branch_started_from(tmp_path, given):
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    first = repository(origin, {"file": "base", ".gitattributes": "file export-ignore"}, {"file": "branch"})
    commit(origin, {"file": "tip"})
    git(origin, "checkout", "main")
    commit(origin, {"file": "later"})
    git(tmp_path, "clone", "--depth=1", "--branch=branch", f"file://{origin}", "clone")
    base = base_commit(clone, first if given == "the commit" else given, tmp_path / "copy")
    assert (base.commit, base.path_of(clone / "file").read_text()) == (first, "base")
    assert (commit_of(clone, "status", "--porcelain"), (clone / "file").read_text()) == ("", "tip")


@pytest.mark.parametrize(
    ("given", "message"),
    [("mian", "this clone has no mian"), ("--all", "is not a branch"), ("main:other", "is not a branch")],
)
def test_a_base_that_is_none_is_refused(tmp_path, given, message):
    repository(tmp_path / "site", {"file": "base"}, {})
    with pytest.raises(FabricError, match=message):
        base_commit(tmp_path / "site", given, tmp_path / "copy")
