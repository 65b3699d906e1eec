"""The README, and the guides that lead from one to the next. infiniband-diags judge what each leaves on the fabric."""

import re
import shutil

from support.guides import Reader
from support.labs import host
from support.modules import ROOT
from support.sites import has_path

GPU01, GPU02, GPU05, STOR01 = 2, 3, 6, 10
NEW_KEY = "0x5ec2e7aa0000beef"


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_readme_plans_from_a_dump_alone(newcomer, tmp_path):
    reader, manager = Reader(tmp_path / "empty"), newcomer.lab.master
    script(reader.home / "ibnetdiscover", f"exec {manager.folder}/run {shutil.which('ibnetdiscover')}")
    reader.environment["PATH"] = f"{reader.home}:{reader.environment['PATH']}"
    reader.follow(ROOT / "README.md")
    assert "tenants never meet" in (reader.folder / ".plan" / "plan.html").read_text()


def test_trying_it_leaves_nothing_running(tmp_path):
    shutil.copytree(ROOT / "examples" / "practice", tmp_path / "clone" / "examples" / "practice")
    reader = Reader(tmp_path / "clone")
    lab = reader.home / ".cache" / "ibfabric" / "ib"
    try:
        reader.follow("trying-it.md")
        assert not lab.exists()
    finally:
        if lab.exists():
            reader.run("ansible-playbook ~/practice/lab.yml -e lab_state=absent")
    assert str(lab / "sm2" / "python") in (reader.folder / "host_vars" / "ib-sm2" / "lab.yml").read_text()


def test_checking_only_reads(newcomer):
    newcomer.follow("checking-your-fabric.md")
    assert newcomer.lab.master.tables(GPU01, STOR01) == ["ffff", "ffff 8030"]


def test_adopting_changes_nothing(after, adopted):
    before, now = (folder / "partitions.conf" for folder in (adopted.folder, after("adopting-a-site.md")))
    assert now.read_text() == before.read_text()
    assert ".plan" not in adopted.run("git ls-files")


def test_isolated_tenants_reach_only_their_own_and_the_storage(isolated):
    master = isolated.lab.master
    assert master.tables(GPU01, GPU05, STOR01) == ["8010 0030 7fff", "8020 0030 7fff", "8030 7fff"]
    assert [has_path(master, host(GPU01), host(other)) for other in (GPU02, GPU05, STOR01)] == [True, False, True]


def test_hardened_ports_answer_only_to_the_newest_key(isolated):
    editor = script(isolated.home / "editor", f"""sed -i '/^vault_m_key/s/0x[0-9a-f]*/{NEW_KEY}/' "$1" """)
    isolated.environment["EDITOR"] = str(editor)
    isolated.follow("hardening.md")

    asked = [isolated.lab.tool_on(GPU01, "smpquery", "-K", "-y", key, "-D", "portinfo", "0,1") for key in (0, NEW_KEY)]
    assert [re.findall(r"(?m)^Mkey:\.+(\w+)", each.stdout) for each in asked] == [[], [NEW_KEY]]
    assert NEW_KEY not in isolated.run("git log -p")
