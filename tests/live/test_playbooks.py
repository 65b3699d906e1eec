"""Through ansible-playbook, as users run things."""

import json
import re
import subprocess

import pytest

from support.changes import routes_in_use
from support.installing import install
from support.labs import ISOLATING_DEFAULT, tenant
from support.modules import run_playbook


def run_role(lab, *arguments, fails=False, **variables):
    playbook = lab.folder.parent / "play.yml"
    play = {"hosts": "all", "gather_facts": False, "vars": variables, "roles": ["ibfabric.core.opensm"]}
    playbook.write_text(json.dumps([play]))
    return run_playbook("-i", lab.result["inventory"], playbook, *arguments, fails=fails)


def test_example_playbook_works_when_installed(tmp_path):
    environment = install(tmp_path, "tarball")
    installed = tmp_path / "installed" / "ansible_collections" / "ibfabric" / "core"
    example = installed / "examples" / "tenants.yml"
    lab = tmp_path / ".cache" / "ibfabric" / "lab"
    start = [installed / "examples" / "lab.yml", "-e", f"lab_dir={lab}"]
    run_playbook(*start, **environment)
    try:
        runs = [run_playbook("-i", lab / "inventory.yml", example, **environment) for _each in range(2)]
        query = [lab / "sm1" / "run", "smpquery", "-G", "pkeys", "0x0002c90300a00031"]
        table = subprocess.run(query, capture_output=True, text=True, check=True).stdout
    finally:
        run_playbook(*start, "-e", "lab_state=absent", **environment)
    assert "0: 0x8020 0x7fff 0x0000" in table
    assert ["changed=0" in run for run in runs] == [False, True]
    assert not lab.exists()


def test_role_shows_no_key_and_check_mode_writes_nothing(start_lab):
    lab = start_lab()
    variables = {
        "opensm_options": {"m_key": "0x5ec2e7aa", "sweep_interval": 21},
        "opensm_partitions": [ISOLATING_DEFAULT],
    }
    checked = run_role(lab, "-vvv", "--diff", "--check", **variables)
    assert not lab.master.partitions.exists()
    applied = run_role(lab, "-vvv", "--diff", **variables)

    assert "5ec2e7aa" in lab.master.options.read_text()
    for output in (checked, applied):
        assert "5ec2e7aa" not in output
        assert "+m_key ******** (new value)\n+sweep_interval 21\n" in output


def test_preloaded_routes_reach_the_switch(start_lab):
    lab = start_lab()
    lids = lab.master.lids()
    lid, leaf = int(lids["0x0002c90300a00051"]), lids["0x0002c90200b00000"]

    def port_towards_host():
        return int(re.search(rf"(?m)^{lid:#06x} (\d+)", lab.master.tool("ibroute", "-n", leaf))[1])

    other_uplink = 21 + 22 - port_towards_host()
    route = {"lid": lid, "port": other_uplink, "port_guid": "00:02:c9:03:00:a0:00:51"}
    engine = {"opensm_options": {"routing_engine": "file"}, "opensm_allow_restart": True}
    tables = routes_in_use(lab.master, None, {})
    alone = [{"switch": 0x0002C90200B00000, "routes": [route]}]
    assert "has not routed the fabric" in run_role(lab, opensm_preloaded_routes=alone, fails=True, **engine)
    own = next(table for table in tables if table["switch"] == "0x0002c90200b00000")
    own["routes"] = [route if each["lid"] == lid else each for each in own["routes"]]
    run_role(lab, opensm_preloaded_routes=tables, **engine)
    assert f"{lid:#06x} {other_uplink:03d}" in lab.master.tool("ibroute", "-n", "-D", "0,1")


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"opensm_node_names": {"0x1": 'a"\n0x2 "b'}}, "must be one short line"),
        ({"opensm_root_guids": ["spine1"]}, "'spine1' is not a GUID"),
        ({"opensm_partitions": [tenant(0x10, 1), tenant(0x8010, 2)]}, "are one partition"),
    ],
)
def test_role_refuses_bad_input_before_any_write(start_lab, variables, words):
    lab = start_lab()
    before = lab.master.options.read_text()
    assert words in run_role(lab, fails=True, opensm_priority=3, **variables)
    assert lab.master.options.read_text() == before
