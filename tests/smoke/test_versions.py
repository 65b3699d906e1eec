"""One pass through the collection on the oldest and the newest ansible-core, with its modules on Python 3.9."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from support.labs import host
from support.mlnx_os import PASSWORD
from support.modules import COLLECTIONS, ROOT, run_playbook
from support.qos import path
from support.sites import Site, tenants, topology_of

OLDEST_PYTHON = ROOT / ".cache" / "oldest-target" / "bin" / "python"
# internal_fabric is only an action.
MODULES = {path.stem for path in (ROOT / "plugins" / "modules").glob("*.py")} - {"internal_fabric"}
KEYS = {"m_key": 0x5EC2E7AA17, "next_m_key": 0x5EC2E7BB28, "sm_key": 0x5EC2E7CC39}
MARKER = r"(?:\$REDACTED\$|VALUE_SPECIFIED_IN_NO_LOG_PARAMETER)"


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


@pytest.mark.parametrize("core", ["oldest-core", "locked-core", "newest-core"])
def test_secrets_are_hidden_and_nothing_else_is(core, start_lab, start_switch, ufm, tmp_path):
    lab, switch = start_lab(), start_switch()
    options = {
        "sweep_interval": 2,
        "qos": True,
        "sm_priority": 1,
        "m_key": hex(KEYS["m_key"]),
        "sm_key": "{{ vaulted }}",
    }
    site = Site(tmp_path / "site", lab, **tenants(), fabric_opensm=options, next_m_key=KEYS["next_m_key"])
    site.add_switch(switch, switch_split_ports=["1/1"])
    sealed = VaultLib().encrypt(hex(KEYS["sm_key"]), VaultSecret(b"open sesame")).decode()
    (site.folder / "group_vars").mkdir()
    (site.folder / "group_vars" / "all.yml").write_text("vaulted: !vault |\n" + textwrap.indent(sealed, "  "))
    (tmp_path / "password").write_text("open sesame")
    ufm_site = Site(tmp_path / "ufm-site", topology=topology_of(6), **tenants())
    ufm_site.add_ufm(ufm.login)
    if core != "locked-core":
        site.program = ufm_site.program = ROOT / ".cache" / core / "bin" / "ansible-playbook"

    flags = ["-vvv", "--diff", "--vault-password-file", tmp_path / "password", "-e", "fabric_allow=restart,mass_change"]
    outputs = [site.run(Path(__file__).with_name("secrets.yml"), *flags).output, ufm_site.run("apply", *flags).output]
    written = lab.master.options.read_text()
    assert [f"{KEYS[name]:x}" in written for name in KEYS] == [True, False, True]
    assert (switch.running.split, sorted(ufm.model.pkeys)) == ({"1/1"}, [0x10, 0x20])

    secrets = [*(f"{key:{base}}" for key in KEYS.values() for base in "xd"), ufm.token.lower(), PASSWORD.lower()]
    for output in outputs:
        lines = output.splitlines()
        assert [line[:200] for line in lines if any(secret in line.lower() for secret in secrets)] == []
        assert re.findall(rf".{{0,30}}(?:\w{MARKER}|{MARKER}\w|0x\w*\*{{8}}).{{0,30}}", output)[:5] == []
        assert [line for line in lines if re.match(rf"[-+@](?!s?m_key ).*{MARKER}", line)] == []
        assert not re.search(MARKER, output.partition("PLAY RECAP")[2])
    for line in (
        "sweep_interval 2",
        "sweep_interval 1",
        "qos TRUE",
        "sm_priority 1",
        f".*{host(1)}.*",
        f".*{host(4)}.*",
    ):
        assert re.search(rf"(?m)^\+{line}$", outputs[0]), line


@pytest.mark.parametrize("module", sorted(MODULES))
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
