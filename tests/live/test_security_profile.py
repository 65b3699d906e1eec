"""The security profile on the lab: what a tenant can do before and after it, and where the keys end up."""

import re
import shutil
import subprocess

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.security_profile import seed_for
from support.hardening import KEYS, executable_with_nvidia_keys, hardened, readable_files_with_keys, shown_keys
from support.labs import QUICK_TAKEOVER, host, wait_until
from support.sites import TENANTS_FILE, Site, append, read_yaml

pytestmark = pytest.mark.timeout(600)

TENANT, VICTIM = 2, 4
# From any host, through the first spine: the victim's leaf, and its port there.
VICTIMS_LEAF, VICTIMS_PORT = "0,1,21,3", "1"
VICTIMS_SWITCH_PORT = ("-D", VICTIMS_LEAF, VICTIMS_PORT)


def option_changes(site, name):
    changes = site.output("plan.json")["changes"]
    return {each["target"]: each["summary"] for each in changes if (each["host"], each["area"]) == (name, "options")}


def key_as_tenant_reads_it(lab):
    """None where the port does not answer."""
    key = re.search(r"(?m)^Mkey:\.+(0x\w+)", lab.tool_on(TENANT, "smpquery", "-K", "-D", "portinfo", "0,1").stdout)
    return key and key[1]


def victim_is_disabled(lab):
    return "PhysLinkState:...................Disabled" in lab.master.tool(
        "smpquery", *lab.master.key_option, "portinfo", *VICTIMS_SWITCH_PORT
    )


def manager_lids(lab):
    """Whom the switch and the victim obey."""
    routes = (VICTIMS_LEAF, f"{VICTIMS_LEAF},{VICTIMS_PORT}")
    answers = [lab.master.tool("smpquery", *lab.master.key_option, "-D", "portinfo", route) for route in routes]
    return {re.search(r"SMLid:\.+(\d+)", answer)[1] for answer in answers}


def test_tenant_can_manage_the_fabric_until_the_profile_is_applied(start_lab, tmp_path):
    options = {**QUICK_TAKEOVER, "m_key": "0x00000000001d1d1d"}  # It looks safe, but the level is 0.
    lab = start_lab(strict=True, packet_timeout=50, managers=2, partitions=TENANTS_FILE, options=options)
    site = Site(tmp_path / "site", lab, **hardened(routing_engine="minhop"))  # A restart, as NVIDIA's options need.
    ours, theirs = ({lab.master.lids()[host(number)]} for number in (0, TENANT))

    stolen = key_as_tenant_reads_it(lab)
    assert (stolen, victim_is_disabled(lab)) == (options["m_key"], False)
    lab.tool_on(TENANT, "ibportstate", "-y", stolen, *VICTIMS_SWITCH_PORT, "disable")
    assert victim_is_disabled(lab)
    lab.tool_on(TENANT, "ibportstate", "-y", stolen, *VICTIMS_SWITCH_PORT, "enable")
    for command in ("Unlink", "ReLink"):  # The simulator does not train the link again by itself.
        lab.console(command, VICTIM)
    rival = lab.start_opensm_on(TENANT, m_key=stolen, sm_priority=15)
    wait_until(lambda: lab.master.state == "standby" and manager_lids(lab) == theirs, 120)
    rival.terminate()
    rival.wait()
    wait_until(lambda: [each.state for each in lab.managers] == ["master", "standby"], 120)
    wait_until(lambda: manager_lids(lab) == ours)

    for path in (lab.folder, *(path for each in lab.managers for path in (each.folder, each.options))):
        path.chmod(0o755)
    output = site.run("apply", "--diff", "-vvv", fabric_allow="restart").output
    assert (shown_keys(output, {**KEYS, "old": stolen}), readable_files_with_keys(lab.folder)) == ([], [])

    assert key_as_tenant_reads_it(lab) is None
    for key in ("0", stolen):
        assert lab.tool_on(TENANT, "ibportstate", "-y", key, *VICTIMS_SWITCH_PORT, "disable").returncode
    assert not victim_is_disabled(lab)
    log = lab.home_of(TENANT) / "opensm.log"
    log.unlink()
    lab.start_opensm_on(TENANT, m_key=stolen, sm_priority=15)
    wait_until(lambda: log.exists() and "SM port is down" in log.read_text(), 120)  # Its sweep has ended so.
    assert "MASTER" not in log.read_text()
    assert ([each.state for each in lab.managers], manager_lids(lab)) == (["master", "standby"], ours)
    assert lab.master.tables(2, 4) == ["8010 7fff", "8020 7fff"]


def test_files_with_keys_are_closed_and_no_output_has_one(start_lab, tmp_path):
    lab = start_lab(strict=True, partitions=TENANTS_FILE, options={**KEYS, "force_log_flush": True})
    manager, name = lab.master, next(iter(lab.result["managers"]))
    subprocess.run([manager.folder / "run", "saquery", "--smkey", "5", "-t", "50"], capture_output=True, check=False)
    wait_until(lambda: "ERR 1A04" in manager.log)
    shutil.copy(manager.folder / "opensm.log", manager.folder / "opensm.log.1")
    shutil.copy(manager.options, manager.folder / "opensm.conf.bak")
    wait_until(lambda: KEYS["m_key"] in (manager.folder / "guid2mkey").read_text())
    for path in (lab.folder, manager.folder, *manager.folder.glob("opensm.*")):
        path.chmod(0o755)
    exposed = readable_files_with_keys(lab.folder)
    assert {"guid2mkey", "opensm.conf", "opensm.conf.bak", "opensm.log", "opensm.log.1"} <= {
        each.name for each in exposed
    }

    site = Site(tmp_path / "site", lab, **hardened(m_key_lease_period=7200), fabric_opensm_exclusive=True)
    site.variables["fabric_opensm"]["force_log_flush"] = True
    site.variables["opensm_backup"] = True
    runs = [site.run("plan")]
    assert option_changes(site, name) == {
        "m_key_lease_period": "The option m_key_lease_period changes from its default to 7200.",
        "m_key_protection_level": "The option m_key_protection_level changes from its default to 2.",
    }
    assert "does not offer an M_Key for each port, vendor-specific keys" in site.findings()["not-offered"]
    assert "are closed to other users" in runs[0].plan
    assert readable_files_with_keys(lab.folder) == exposed

    runs.append(site.run("apply", "--diff", "-vvv"))
    assert readable_files_with_keys(lab.folder) == []
    assert [file.name for file in exposed if file.stat().st_mode & 0o077] == ["guid2mkey"], "its folder is closed"

    manager.folder.chmod(0o750)
    runs.append(site.fail("verify", f"other users can read {manager.folder}, which can hold keys", "-vvv"))
    runs.append(site.run("apply"))
    assert (runs[-1].changed, manager.folder.stat().st_mode & 0o777) == ([name], 0o700)
    assert "m_key_protection_level 2" in manager.options.read_text()
    assert shown_keys("".join(run.output for run in runs)) == []
    assert shown_keys("".join(file.read_text() for file in (site.folder / ".plan").iterdir())) == []


@pytest.mark.only_in_full
def test_profile_through_rehearse_check_mode_a_restart_and_adopt(start_lab, tmp_path):
    lab = start_lab(strict=True, partitions=TENANTS_FILE)
    site = Site(tmp_path / "site", lab, **hardened())
    log = lab.master.folder / "new.log"
    assert "Rehearsed on real OpenSM" in site.run("rehearse").output
    lab.master.options.chmod(0o644)
    assert "are closed to other users" in site.run("apply", "--check").plan
    assert lab.master.options.stat().st_mode & 0o777 == 0o644
    site.run("apply", opensm_options={"log_file": str(log)}, fabric_allow="restart")
    assert log.stat().st_mode & 0o777 == 0o600
    assert readable_files_with_keys(lab.folder) == []
    site.run("adopt")
    site.variables = read_yaml(site.folder / "group_vars" / "ib_subnet_managers" / "fabric.yml")
    assert site.variables["fabric_opensm"]["m_key_protection_level"] == 2
    assert site.run("apply", **{f"vault_opensm_{name}": key for name, key in KEYS.items()}).changed == []


def test_list_of_allowed_managers_leaves_none_out(start_lab, tmp_path):
    lab = start_lab(managers=2, partitions=TENANTS_FILE, options=KEYS)
    site = Site(tmp_path / "site", lab, **hardened(), opensm_executable=str(executable_with_nvidia_keys(tmp_path)))
    first, second = site.host_variables
    lab.managers[1].stop()

    run = site.run("plan", "-vvv", unreachable=[second])
    changes = option_changes(site, first)
    assert changes["allowed_sm_guids"].endswith(f" to {host(0)},{host(1)}.")
    assert {"m_key_per_port", "vs_key_enable", "sa_enhanced_trust_model", "key_mgr_seed"} <= changes.keys()
    assert shown_keys(run.output, {**KEYS, "seed": seed_for(int(KEYS["m_key"], 16))}) == []

    site.fail(
        "plan", f"allowed_sm_guids lacks the port of {second}", fabric_opensm={**KEYS, "allowed_sm_guids": host(0)}
    )

    del site.host_variables[second]["opensm_port_guid"]
    append(lab.master.options, "key_mgr_seed 0x1234\n")
    run = site.fail("plan", f"the port of {second} is not in git", unreachable=[second])
    assert "has a key_mgr_seed that git does not name" in run.errors[0]
    assert "allowed_sm_guids" not in option_changes(site, first)
