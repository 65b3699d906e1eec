"""One pass through the collection on the oldest and the newest ansible-core, with its modules on Python 3.9."""

import json
import os
import re
import subprocess
import sys

import pytest

from support.modules import COLLECTIONS, ROOT, run_playbook
from support.qos import path
from support.sites import Site, tenants

OLDEST_PYTHON = ROOT / ".cache" / "oldest-target" / "bin" / "python"
MODULES = sorted(
    {path.stem for path in (ROOT / "plugins" / "modules").glob("*.py")} - {"internal_fabric"}
)  # An action.


@pytest.mark.parametrize("core", ["oldest-core", "newest-core"])
def test_everything_once(core, start_lab, start_switch, start_ufm, tmp_path):
    lab, switch, ufm = start_lab(options={"hop_weights_file": "weights.conf"}), start_switch(), start_ufm()
    site = Site(tmp_path / "site", lab, **tenants(), fabric_route_around=["spine0"], fabric_allow="mass_change")
    site.add_switch(switch, switch_split_ports=["1/1-1/2"])
    site.variables.update(ufm=ufm.login, fabric_dir=str(site.folder))
    wrapper = lab.master.folder / "python"
    wrapper.write_text(wrapper.read_text().replace(sys.executable, str(OLDEST_PYTHON)))
    assert lab.master.tool(wrapper, "--version").startswith("Python 3.9.")
    hosts = site.folder / "hosts.topology.yml"
    hosts.write_text(json.dumps({"plugin": "ibfabric.core.topology", "topology": "topology.yml"}))

    program = ROOT / ".cache" / core / "bin" / "ansible-playbook"
    output = run_playbook(
        "-i", site.write_inventory(), "-i", hosts, ROOT / "tests/smoke/everything.yml", program=program
    )
    assert "DEPRECATION" not in output or core == "oldest-core"  # That one warns about its own check of roles.
    assert lab.master.tables(1, 2, 4) == ["7fff 9000", "8010 7fff 9000", "8020 7fff"]
    assert path(lab.master, 1, 2, 0x1000)["sl"] == 2
    assert "spine0" in (lab.master.folder / "weights.conf").read_text()
    assert sum("split" in command for command in switch.writes) == 3
    assert list(ufm.model.pkeys) == [0x30]


@pytest.mark.parametrize("module", MODULES)
def test_module_loads_and_checks_its_arguments_on_the_oldest_python(module):
    ansible = next((ROOT / ".cache" / "oldest-core" / "lib").glob("*/site-packages"))
    run = subprocess.run(
        [OLDEST_PYTHON, "-m", f"ansible_collections.ibfabric.core.plugins.modules.{module}"],
        env={**os.environ, "PYTHONPATH": f"{COLLECTIONS}:{ansible}"},
        input=json.dumps({"ANSIBLE_MODULE_ARGS": {"no_such_option": 1}}),
        capture_output=True,
        text=True,
        check=False,
    )
    assert re.search("Unsupported parameters|required", json.loads(run.stdout or "{}").get("msg", "")), run.stderr
