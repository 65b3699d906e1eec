"""The examples' workflows, played against a git repository and a lab."""

import shutil

import pytest
import yaml

from support.forges import GitHub, GitLab
from support.labs import host
from support.modules import IS_FULL, ROOT
from support.sites import GROUP, TENANTS_FILE, Site, git, has_path, tenants
from support.vault import PASSWORD, encrypted

SA_KEY = "0x5ec2e7aa"


def write_variables(folder, **changes):
    variables = {**tenants(**changes), "fabric_opensm": {"sa_key": "{{ vault_sa_key }}"}}
    (folder / "group_vars" / GROUP / "fabric.yml").write_text(yaml.safe_dump(variables))


@pytest.fixture
def lab(start_lab):
    return start_lab(hosts=8, partitions=TENANTS_FILE, options={"sa_key": SA_KEY})


def start_forge(kind, example, vault_file, lab, tmp_path):
    """Its main is what the fabric has. The branch `move` gives node0006 to blue."""
    origin = Site(tmp_path / "origin", lab).folder
    shutil.copytree(ROOT / "examples" / example / ".github", origin / ".github")
    shutil.copy(ROOT / "examples" / example / ".gitlab-ci.yml", origin)
    shutil.copy(lab.result["inventory"], origin / "hosts.yml")
    for group in ("all", GROUP):
        (origin / "group_vars" / group).mkdir(parents=True)
    (origin / vault_file).write_text(encrypted(f'vault_sa_key: "{SA_KEY}"\n'))
    write_variables(origin)
    git(origin, "init", "-b", "main")
    git(origin, "config", "uploadpack.allowAnySHA1InWant", "true")
    git(origin, "add", ".")
    git(origin, "commit", "-m", "Adopt")
    git(origin, "checkout", "-b", "move")
    write_variables(origin, blue="node[0002-0003,0006]")
    git(origin, "commit", "-am", "Give node0006 to blue")
    git(origin, "checkout", "main")
    git(origin, "commit", "--allow-empty", "-m", "Go on")
    (tmp_path / "password").write_text(PASSWORD)
    return kind(origin, tmp_path / "forge", ANSIBLE_VAULT_PASSWORD_FILE=str(tmp_path / "password"))


@pytest.mark.parametrize(
    ("kind", "example", "vault_file"),
    [
        (GitHub, "university", "group_vars/all/vault.yml"),
        (GitLab, "gpu-cloud", "vault.yml"),
        pytest.param(GitHub, "gpu-cloud", "vault.yml", marks=pytest.mark.only_in_full),
        pytest.param(GitLab, "university", f"group_vars/{GROUP}/vault.yml", marks=pytest.mark.only_in_full),
    ],
)
@pytest.mark.larger_in_full
def test_pull_request_merge_refusal_approval_and_night(kind, example, vault_file, lab, tmp_path):
    forge, master = start_forge(kind, example, vault_file, lab, tmp_path), lab.master
    forge.propose("move")
    assert [(job.passed, job.on_fabric) for job in forge.jobs.values()] == [(True, False)] * len(forge.jobs)
    assert "+ node0006 joins blue (0x0010) as a full member" in forge.shown

    git(forge.origin, "merge", "--no-ff", "-m", "Merge", "move")
    forge.push()
    assert (list(forge.jobs), list(forge.waiting)) == (["plan"], ["apply"])
    (digest,) = [text for text in forge.jobs["plan"].outputs.values() if text != "true"]
    assert f"## Fabric plan `{digest}`" in forge.shown
    assert master.partitions.read_text() == TENANTS_FILE

    by_hand = TENANTS_FILE.replace(f"{host(5)}=full", f"{host(5)}=full, {host(7)}=full")
    master.partitions.write_text(by_hand)
    refused = forge.approve("apply")
    assert not refused.passed
    assert f"not {digest}. Review the new plan. Nothing was written." in " ".join(refused.log.split())
    assert master.partitions.read_text() == by_hand
    assert master.tables(6) == ["7fff"]

    master.partitions.write_text(TENANTS_FILE)
    assert forge.approve("apply").passed
    assert master.tables(6, 7) == ["8010 7fff", "7fff"]
    assert has_path(master, host(6), host(2))
    assert SA_KEY[2:] not in "".join([forge.shown, *(job.log for job in forge.jobs.values())])

    if kind is GitHub or IS_FULL:  # test_workflows.py shows that GitLab's commands are the same.
        master.partitions.write_text(by_hand)
        forge.nightly()
        log = " ".join(" ".join(job.log for job in forge.jobs.values()).split())
        assert not forge.waiting
        assert not any(job.passed for name, job in forge.jobs.items() if name != "health")
        assert all(f"PLAY [Fabric {name}]" in log for name in ("verify", "audit", "health"))
        assert "Audited " in log
        assert (forge.folder / "fabric-audit" / "audit.json").exists()
        assert (forge.folder / "fabric-health" / "health.json").exists()
        assert master.partitions.read_text() == by_hand


@pytest.mark.only_in_full
def test_consent_is_given_with_the_approval_and_stays_one_value(lab, tmp_path):
    forge = start_forge(GitLab, "gpu-cloud", "vault.yml", lab, tmp_path)
    write_variables(forge.origin, blue="node[0001-0003,0006-0007]")
    git(forge.origin, "commit", "-am", "Give three hosts to blue")
    forge.push()
    assert "apply needs -e fabric_allow=mass_change" in forge.shown
    assert not forge.approve("apply").passed
    assert "is not one of" in forge.approve("apply", ALLOW="restart fabric_max_change_percent=100").log
    assert lab.master.tables(6) == ["7fff"]
    assert forge.approve("apply", ALLOW="mass_change").passed
    assert lab.master.tables(6) == ["8010 7fff"]


@pytest.mark.only_in_full
def test_nothing_waits_for_approval_without_a_change(lab, tmp_path):
    forge = start_forge(GitHub, "university", "group_vars/all/vault.yml", lab, tmp_path)
    forge.push()
    assert (forge.jobs["plan"].passed, forge.waiting) == (True, {})
