"""The playbook audit. Each check is made to fail on the strict lab, through the module and the judge."""

import json
import os
import signal

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.build import find_executable
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.audit.judging import judge
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.audit.ports import violations_to_remember
from support.labs import DEFAULT_RULE, host, wait_until
from support.modules import only_in_full
from support.sites import TENANTS_FILE, Site, append
from support.surveys import KEYS, PROTECTED, complaints, evidence_from, shows_a_key

PORT_INFO = 0x15
# NVIDIA's further options: the default of each, and a value that protects.
NVIDIA = {
    "virt_enabled": (0, 0),
    "m_key_per_port": ("FALSE", "FALSE"),  # Upstream's daemon would not give each port a key.
    "vs_key_enable": (0, 2),
    "cc_key_enable": (0, 2),
    "n2n_key_enable": (0, 2),
    "key_mgr_seed": ("0x0000000000000000", KEYS["sm_key"]),
    "sa_enhanced_trust_model": ("FALSE", "TRUE"),
    "sa_etm_max_num_mcgs": (0, 64),
    "allowed_sm_guids": ("(null)", host(0)),
}


def close_files(manager):
    for path in (manager.folder, manager.folder / "opensm.log", manager.folder / "opensm.out"):
        path.chmod(0o700)


@pytest.fixture
def start_sound_lab(start_lab):
    """A site with nothing exposed, but for what the arguments change."""

    def start(partitions=TENANTS_FILE, managers=1, **options):
        options = {name: value for name, value in {**PROTECTED, **options}.items() if value is not None}
        lab = start_lab(strict=True, packet_timeout=20, partitions=partitions, managers=managers, options=options)
        for manager in lab.managers:
            close_files(manager)
        return lab

    return start


def test_an_open_fabric_fails_and_passes_after_apply_with_the_profile(start_tenant_site):
    site = start_tenant_site(strict=True, packet_timeout=20)
    run = site.fail("audit", "Exposed: m_key, sm_key, sa_key, key_files")
    assert "Without a secret M_Key: node[0000-0005], ALL_SWITCHES." in run.output
    assert site.output("audit-nvidia.json")["keys"]["management_key"]["configured"] is False

    site.variables.update(fabric_security_profile="tenants", fabric_opensm=KEYS)
    site.run("apply", fabric_allow="restart")
    before = site.lab.wrong_keys()
    run = site.run("audit", "-vvv")
    report, for_nvidia = site.output("audit.json"), site.output("audit-nvidia.json")
    assert "Audited 11 ports and 1 OpenSM: 6 not offered by this build, 10 good." in run.output
    assert all(check["evidence"] and check["mend"] for check in report["checks"])
    assert (report["passed"], run.result["checks"], run.changed) == (True, report["checks"], [])
    assert (for_nvidia["success"], for_nvidia["partitions_with_pkey"]) == (True, 2)
    assert {name: key["configured"] for name, key in for_nvidia["keys"].items()} == {
        **dict.fromkeys(("p_key", "management_key"), True),
        **dict.fromkeys(("vendor_specific_key", "congestion_control_key", "node2node_key"), False),
        **dict.fromkeys(("aggregation_management_key", "manager2node_key")),
    }
    assert not shows_a_key(run.output + json.dumps([report, for_nvidia]))
    assert site.lab.wrong_keys() == before


@only_in_full
def test_a_run_remembers_the_counts_and_no_pass_outlives_a_run_that_breaks_off(start_sound_lab, tmp_path):
    site = Site(tmp_path / "site", start_sound_lab())
    site.run("audit")
    site.lab.tool_on(3, "smpquery", "-D", "portinfo", "0")
    site.topology_file.write_text("nodes: [")
    site.fail("audit", "topology.yml")
    assert (site.output("audit.json")["passed"], site.output("audit-nvidia.json")["success"]) == (False, False)

    site.topology_file.unlink()
    assert f"since the last audit: {host(3)}." in site.fail("audit", "Exposed: key_violations").output
    site.run("audit")
    (site.folder / ".plan" / "audit.json").write_text("[1")
    run = site.run("audit")
    assert "is not a report of audit" in run.words
    assert "Unknown: key_violations" in run.output


@pytest.mark.parametrize(
    ("change", "check", "words"),
    [
        ({"m_key_protection_level": 0}, "m_key", "At level 0, so giving the key away: node[0000-0005]"),
        ({"m_key_protection_level": 1}, "m_key", "At level 1"),
        ({"m_key_lease_period": 60}, "leases", "Open after 60 s"),
        ({"sm_key": None}, "sm_key", "sm_key is a value that everyone knows"),
        ({"sa_key": None}, "sa_key", "sa_key is a value that everyone knows"),
        ({"part_enforce": "in"}, "enforcement", "does not check P_Keys both ways: node[0000-0005]"),
        ({"partitions": DEFAULT_RULE.replace(";", f", {host(4)}=full;")}, "default_partition", "hosts: node0004."),
    ],
)
def test_each_weakness_fails_its_own_check_and_no_other(start_sound_lab, change, check, words):
    found = complaints(evidence_from(start_sound_lab(**change)))
    assert list(found) == [check]
    assert found[check].startswith("exposed")
    assert words in found[check]


def test_one_port_is_enough_although_the_options_are_sound(start_sound_lab):
    lab = start_sound_lab()
    lab.falsify(2, PORT_INFO, 0, bytes(8), program="python")
    lab.falsify(3, PORT_INFO, 26, b"\x00\x3c", program="python")
    lab.falsify("0x0002c90200b00002", PORT_INFO, 43, b"\x48", program="python", modifier=2)
    found = complaints(evidence_from(lab))
    assert {check: words.split(": ")[2][:9] for check, words in found.items()} == {
        "m_key": "node0002.",
        "leases": "node0003.",
        "enforcement": "node0005.",
    }


def test_a_tenants_manager_is_found(start_sound_lab):
    lab = start_sound_lab()
    lab.start_opensm_on(4, m_key=KEYS["m_key"], sm_key=KEYS["sm_key"])
    wait_until(lambda: "STANDBY" in lab.tool_on(4, "sminfo", "-y", KEYS["m_key"], "-D", "0").stdout)
    assert complaints(evidence_from(lab))["unlisted_managers"].startswith(f"exposed: The manager on {host(4)}")


@only_in_full
def test_a_standby_counts_with_what_it_would_set(start_sound_lab):
    lab = start_sound_lab(managers=2)
    assert complaints(evidence_from(lab)) == {}
    append(lab.managers[1].options, "m_key_protection_level 0\n")
    assert "exposed: On lab-sm2, m_key_protection_level is 0." in complaints(evidence_from(lab))["m_key"]


@pytest.mark.parametrize("old_key", ["0x01d5ec2e7aa00001", pytest.param("0x0", marks=only_in_full)])
def test_a_manager_that_missed_a_change_of_keys_sends_no_wrong_one(start_sound_lab, old_key):
    lab = start_sound_lab(managers=2)
    standby = lab.managers[1]
    standby.stop()
    append(standby.options, f"m_key {old_key}\n")
    (standby.folder / "guid2mkey").write_text(f"{host(1)} {old_key}\n")
    standby.restart(waits=False)
    standby.wait_for_signals()

    evidence = evidence_from(lab, options=KEYS)
    assert [packet for packet in lab.wrong_keys() if packet["program"] != "opensm"] == []
    assert (evidence.reader, len(evidence.reading.ports)) == ("lab-sm1", len(lab.ports))
    assert "has another m_key than git" in evidence.why_unread("lab-sm2", "ports")


def test_violations_fail_when_they_rise_and_not_for_being_old(start_sound_lab):
    lab = start_sound_lab()
    clean = violations_to_remember(evidence_from(lab))
    assert lab.tool_on(3, "smpquery", "-D", "portinfo", "0").returncode
    evidence = evidence_from(lab, clean)
    assert complaints(evidence) == {"key_violations": "exposed: Sent a wrong M_Key since the last audit: node0003."}
    evidence.earlier_violations = violations_to_remember(evidence)
    assert complaints(evidence) == {}
    evidence.earlier_violations = None
    assert complaints(evidence) == {"key_violations": "unknown: Sent a wrong M_Key at some time: node0003."}


def test_a_key_counts_as_exposed_only_where_others_can_read_it(start_sound_lab):
    lab = start_sound_lab()
    manager = lab.master
    assert shows_a_key((manager.folder / "opensm.out").read_text())
    assert complaints(evidence_from(lab)) == {}
    (manager.folder / "opensm.out").chmod(0o644)
    manager.options.chmod(0o640)
    found = complaints(evidence_from(lab))
    assert list(found) == ["key_files"]
    assert found["key_files"].endswith(f"{manager.options}, {manager.folder}/opensm.out.")

    manager.restart_with("--smkey", KEYS["sm_key"])
    assert f"the command line of process {manager.pid}" in complaints(evidence_from(lab))["key_files"]


def test_a_key_in_the_file_is_not_good_before_the_daemon_is_known_to_have_it(start_sound_lab):
    lab = start_sound_lab(sa_key=None)
    append(lab.master.options, f"sa_key {KEYS['sa_key']}\n")
    assert complaints(evidence_from(lab))["sa_key"].startswith("unknown: lab-sm1: ")
    lab.master.restart()
    assert complaints(evidence_from(lab)) == {}


@only_in_full
def test_a_key_in_the_file_does_not_hide_the_default_that_the_daemon_has_loaded(start_sound_lab):
    lab = start_sound_lab(sa_key=None)
    lab.master.apply(options={"sweep_interval": 11})
    append(lab.master.options, f"sa_key {KEYS['sa_key']}\n")
    assert complaints(evidence_from(lab)) == {"sa_key": "exposed: On lab-sm1, sa_key is a value that everyone knows."}


def test_what_is_not_read_is_not_good(start_sound_lab):
    lab = start_sound_lab()
    lab.hang(3)
    found = complaints(evidence_from(lab))  # The hung host's switch port answers, and enforces.
    assert list(found) == ["m_key", "leases", "default_partition", "unlisted_managers", "key_violations"]
    assert all(words.startswith("unknown: No answer from whatever is cabled to port 2") for words in found.values())

    lab.hang(0)
    os.kill(lab.master.pid, signal.SIGKILL)
    wait_until(lambda: not os.path.exists(f"/proc/{lab.master.pid}/cwd"))
    assert [check.id for check in judge(evidence_from(lab)) if check.status == "good"] == ["overrides"]


def test_gits_values_are_listed_and_only_weaker_ones_fail(start_sound_lab):
    lab = start_sound_lab()
    stronger = {"m_key_protection_level": 3, "m_key_lease_period": 0, "part_enforce": "both", "sweep_interval": 5}
    check = judge(evidence_from(lab, options=stronger))[-1]
    assert (check.id, check.status, len(check.evidence)) == ("overrides", "good", 2)
    assert complaints(evidence_from(lab, options={"m_key_protection_level": "0x1"})) == {
        "overrides": "exposed: For lab-sm1, git sets m_key_protection_level to 1, where the profile has 2."
    }


def test_nvidias_protections_are_exposed_until_they_are_in_force(start_sound_lab, tmp_path):
    lab, program = start_sound_lab(), tmp_path / "opensm"
    defaults = "".join(f"{name} {values[0]}\n" for name, values in NVIDIA.items())
    program.write_text(f'#!/bin/sh\n{find_executable()} "$@" && echo "{defaults}" >>"$4"\n')
    program.chmod(0o755)

    def exposed_after(lines):
        append(lab.master.options, lines)
        lab.master.restart()
        return complaints(evidence_from(lab, executable=program))

    found = complaints(evidence_from(lab, executable=program))
    assert list(found) == [
        name for name in NVIDIA if name not in ("virt_enabled", "key_mgr_seed", "sa_etm_max_num_mcgs")
    ]
    assert all(words.startswith("exposed") for words in found.values())
    found = exposed_after("".join(f"{name} {values[1]}\n" for name, values in NVIDIA.items()))
    assert list(found) == ["m_key_per_port"]
    assert "Without an M_Key of their own: node[0000-0005]" in found["m_key_per_port"]
    found = exposed_after(f"allowed_sm_guids {host(0)},{host(4)}\ncc_key_enable 1\n")
    assert list(found) == ["m_key_per_port", "cc_key_enable", "allowed_sm_guids"]
    assert "no manager's: node0004." in found["allowed_sm_guids"]
