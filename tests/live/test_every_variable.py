"""Every variable of the roles is changed by a case, is refused, or is known to affect no host."""

import re
import runpy
from pathlib import Path

import pytest
import yaml

from support.changes import (
    Case,
    files_of,
    prove_cases,
    routes_in_use,
    snapshot,
    subnet_timeout,
    touched,
    uplinks_in_use,
)
from support.hardening import KEYS
from support.labs import host, tenant
from support.modules import ROOT
from support.qos import on_key, path
from support.sites import TENANTS_FILE, Site, tenants, topology_of

pytestmark = pytest.mark.timeout(900)

LEAF0, SPINE0 = "0x0002c90200b00000", "0x0002c90200c00000"
SCENARIO = ROOT / "extensions" / "molecule" / "systemd"

AFFECT_NO_HOST = {
    "It chooses the playbook.": "fabric_action",
    "It chooses the hosts that take part.": (
        "fabric_managers_group fabric_switches_group fabric_ufm_group fabric_observers_group"
    ),
    "It decides only whether a plan passes.": (
        "fabric_rules fabric_missing_hosts fabric_waive fabric_max_change_percent fabric_plan_digest "
        "fabric_require_digest"
    ),
    "It concerns only what health finds.": "fabric_verify_cabling fabric_health_thresholds fabric_health_metrics",
    "It is consent for one run, and describes no state.": (
        "fabric_allow opensm_allow_restart switch_allow_link_down switch_allow_reset"
    ),
    "It concerns files on the controller.": (
        "fabric_baseline fabric_output_dir fabric_adopt_dir fabric_discover_from fabric_discover_accept "
        "fabric_discover_prune fabric_discover_hosts fabric_node_name_map fabric_cabling switch_backup_path"
    ),
    "It is for `review` or a twin, which ask no host.": "fabric_inventory fabric_base fabric_twin_paths",
    "It only asks a question.": "fabric_from fabric_to",
    "It chooses what `export` writes on the controller.": "fabric_export_hosts fabric_export_devices",
    "It says how a change is carried out, and is no change itself.": (
        "opensm_restart_command opensm_backup opensm_verify ufm_sync_command ufm_backup"
    ),
    "It only labels a record of the history.": "fabric_commit",
    "It limits a wait.": "opensm_timeout switch_reset_timeout ufm_timeout ufm_lock_timeout",
    "It is part of a login.": (
        "ufm_username ufm_password ufm_token ufm_client_cert ufm_client_key ufm_ca_path ufm_validate_certs"
    ),
    "The file is only read.": "ufm_generated_file",
}
NEED_SYSTEMD = "opensm_manage_service opensm_packages opensm_packaging opensm_executable opensm_config_file"


def table_is(number, keys):
    return lambda site: site.lab.master.tables(number) == [keys]


def with_names_swapped(site, file, a, b):
    """A copy of the topology in which two hosts have each other's adapters."""
    file.parent.mkdir(exist_ok=True)
    text = site.topology_file.read_text()
    file.write_text(re.sub(f"{a}|{b}", lambda name: b if name[0] == a else a, text))
    return file


def lid_of(site, number):
    return int(site.lab.master.lids()[host(number)])


def leaf0_sends_to(site, number):
    return re.findall(rf"(?m)^{lid_of(site, number):#06x} (\d+)", site.lab.master.tool("ibroute", "-n", "-D", "0,1"))


def reads_partitions_from(site, name):
    options = site.lab.master.options.read_text()
    return f"partition_config_file {site.lab.master.folder / name}\n" in options


def protection_level(site):
    master = site.lab.master
    return re.search(r"ProtectBits:\.+(\d)", master.tool("smpquery", *master.key_option, "-K", "-D", "portinfo", "0"))[
        1
    ]


def note_pid(site):
    site.earlier_pid = site.lab.master.pid


PARTITION_CASES = [
    Case("fabric_managed_pkeys", "all", table_is(1, "7fff")),
    Case("fabric_partitions", tenants("node[0001-0003]")["fabric_partitions"], table_is(1, "8010 7fff")),
    Case(
        "fabric_topology",
        lambda site: with_names_swapped(site, site.folder / "other.yml", "node0003", "node0004").name,
        table_is(3, "8020 7fff"),
        ["mass_change"],
    ),
    Case(
        "fabric_dir",
        lambda site: str(with_names_swapped(site, site.folder / "moved" / "other.yml", "node0002", "node0005").parent),
        table_is(2, "8020 7fff"),
        ["mass_change"],
    ),
    Case("fabric_quarantine", ["node0003"], table_is(3, "7fff")),
    Case("fabric_also_quarantine", "node0004", table_is(4, "7fff")),
]
PROVED_IN_TEST_HOLDS = "fabric_hold_quarantine fabric_lift_quarantine"
OPTION_CASES = [
    Case("fabric_opensm_exclusive", True, lambda site: subnet_timeout(site.lab.master) == 18),
    Case("fabric_opensm", {"subnet_timeout": 20}, lambda site: subnet_timeout(site.lab.master) == 20),
    Case("opensm_options", {"subnet_timeout": 21}, lambda site: subnet_timeout(site.lab.master) == 21),
    Case("opensm_priority", 7, lambda site: "priority 7 " in site.lab.master.tool("sminfo")),
    Case("fabric_qos", on_key(0x10, 2), lambda site: path(site.lab.master, 2, 3, 0x10)["sl"] == 2, ["restart"]),
    Case("fabric_route_around", ["spine0"], lambda site: uplinks_in_use(site.lab.master) == {"22"}),
]
PROFILE_CASE = Case("fabric_security_profile", "tenants", lambda site: protection_level(site) == "2")
FILE_CASES = [
    Case("opensm_root_guids", [SPINE0], lambda site: uplinks_in_use(site.lab.master) == {"21"}, ["restart"]),
    Case(
        "opensm_node_names",
        {LEAF0: "rack1"},
        lambda site: site.lab.master.pid != site.earlier_pid,
        ["restart"],
        prepare=note_pid,
    ),
    Case(
        "opensm_partitions_file",
        lambda site: str(site.lab.master.folder / "moved.conf"),
        lambda site: reads_partitions_from(site, "moved.conf") and site.lab.master.tables(2) == ["8010 7fff"],
        ["restart"],
    ),
]
ROUTE_CASES = [
    Case(
        "opensm_preloaded_routes",
        lambda site: routes_in_use(site.lab.master, LEAF0, {lid_of(site, number): 22 for number in (4, 5)}),
        lambda site: leaf0_sends_to(site, 4) == leaf0_sends_to(site, 5) == ["022"],
        ["restart"],
    ),
]


def running(site):
    return site.switches["sw1"].running


SWITCH_CASES = [
    Case("switch_split_ports", ["1/2"], lambda site: "1/2" in running(site).split),
    Case("switch_unsplit_ports", ["1/1"], lambda site: "1/1" not in running(site).split),
    Case("switch_sm", {"priority": 7}, lambda site: running(site).sm_priority == 7),
    Case("switch_partitions", [tenant(0x10, 2, name="blue")], lambda site: "blue" in running(site).partitions),
    Case("switch_partitions_exclusive", True, lambda site: "low" not in running(site).partitions),
    Case("switch_managed_pkeys", ["0x1-0x1fff"], lambda site: "high" not in running(site).partitions),
    Case("switch_save", True, lambda site: not site.switches["sw1"].has_unsaved_changes),
]


def has_tenants(file):
    return host(2) in file.read_text()


UFM_CASES = [
    Case("ufm_url", lambda site: site.ufms[1].url, lambda site: sorted(site.ufms[1].model.pkeys) == [0x10, 0x20]),
    Case("ufm_method", "file", lambda site: has_tenants(site.ufms[2].generated)),
    Case(
        "ufm_user_ext_file",
        lambda site: str(site.ufms[3].user_ext),
        lambda site: has_tenants(site.ufms[3].generated),
        prepare=lambda site: site.variables.update(
            ufm_generated_file=str(site.ufms[3].generated), ufm_sync_command=[str(site.ufms[3].script)]
        ),
    ),
]

# The variables of each refusal, and the words that it must have.
OPENSM_REFUSALS = [
    (
        {"opensm_partitions": [tenant(0x30, 2)], "opensm_partitions_exclusive": True, "opensm_managed_pkeys": [0x30]},
        "opensm_partitions",
    ),
    ({"opensm_qos": on_key(0x20, 3)}, "opensm_qos"),
    ({"opensm_port_guid": host(1)}, host(1)),  # The simulator gives a host one port, so no other can be chosen.
]
UFM_REFUSAL = {"ufm_partitions": [tenant(0x30, 2)], "ufm_partitions_exclusive": True, "ufm_managed_pkeys": [0x30]}


def test_each_variable_is_accounted_for_once():
    specs = [ROOT / "roles" / role / "meta" / "argument_specs.yml" for role in ("fabric", "opensm", "switch", "ufm")]
    entry_points = [entry for file in specs for entry in yaml.safe_load(file.read_text())["argument_specs"].values()]
    declared = {name for entry in entry_points for name in entry.get("options", ())}
    accounted = [
        *(case.variable for case in (*PARTITION_CASES, *OPTION_CASES, *FILE_CASES, *ROUTE_CASES)),
        *(case.variable for case in (PROFILE_CASE, *SWITCH_CASES, *UFM_CASES)),
        *(name for variables, _words in OPENSM_REFUSALS for name in variables),
        *UFM_REFUSAL,
        *NEED_SYSTEMD.split(),
        *PROVED_IN_TEST_HOLDS.split(),
        *" ".join(AFFECT_NO_HOST.values()).split(),
    ]
    assert declared - set(accounted) == set(), "give each a case, or say in AFFECT_NO_HOST why it needs none"
    assert sorted(accounted) == sorted(declared)


def test_systemd_scenario_changes_the_variables_that_need_it():
    cases = runpy.run_path(SCENARIO / "test_service.py")["CASES"]
    assert {case.variable for case in cases} >= set(NEED_SYSTEMD.split())
    assert "test_service.py" in (SCENARIO / "verify.yml").read_text()


def test_variables_of_partitions(start_lab, tmp_path):
    lab = start_lab(partitions=f"{TENANTS_FILE}job=0x1000 : {host(0)}=full, {host(1)}=full;\n")
    site = Site(tmp_path / "site", lab, **tenants(), fabric_output_dir=str(tmp_path / "site" / ".plan"))
    site.variables["fabric_max_change_percent"] = 40
    prove_cases(site, PARTITION_CASES, lambda: files_of(lab))


@pytest.mark.only_in_full
def test_variables_of_options_qos_and_drains(start_lab, tmp_path):
    lab = start_lab(partitions=TENANTS_FILE, options={"subnet_timeout": 19, "hop_weights_file": "weights.conf"})
    prove_cases(Site(tmp_path / "site", lab, **tenants()), OPTION_CASES, lambda: files_of(lab))


@pytest.mark.only_in_full
def test_security_profile(start_lab, tmp_path):
    lab = start_lab(strict=True, partitions=TENANTS_FILE, options=KEYS)
    prove_cases(Site(tmp_path / "site", lab, **tenants(), fabric_opensm=KEYS), [PROFILE_CASE], lambda: files_of(lab))


@pytest.mark.only_in_full
@pytest.mark.parametrize(("engine", "cases"), [("updn", FILE_CASES), ("file", ROUTE_CASES)])
def test_variables_of_opensms_other_files(start_lab, tmp_path, engine, cases):
    """Until it has its file, either engine gives way to `minhop`."""
    lab = start_lab(partitions=TENANTS_FILE, options={"routing_engine": engine})
    prove_cases(Site(tmp_path / "site", lab, **tenants()), cases, lambda: files_of(lab))


@pytest.mark.only_in_full
def test_variables_of_a_switch(start_switch, tmp_path):
    switch = start_switch(port_count=2)
    switch.run("ib_port_split", ports=["1/1"])
    switch.run("ib_switch_sm", enabled=True)
    switch.run("ib_switch_partition", partitions=[tenant(0x30, 2, name="low"), tenant(0x1000, 2, name="high")])
    site = Site(tmp_path / "site", topology=topology_of(6), switch_save=False, switch_managed_pkeys=["0x1-0xfff"])
    site.host_variables = {}
    site.add_switch(switch, is_manager=True)
    prove_cases(site, SWITCH_CASES, dict)


@pytest.mark.only_in_full
def test_variables_of_ufm(start_ufm, tmp_path):
    """Each case moves the site to another UFM, which has no tenants yet."""
    site = Site(tmp_path / "site", topology=topology_of(6), **tenants(), fabric_max_change_percent=100)
    site.ufms = ufms = [start_ufm() for _each in range(4)]
    issuers = tmp_path / "issuers.pem"
    issuers.write_text("".join(Path(ufm.login["ca_path"]).read_text() for ufm in ufms[:2]))
    options = {**ufms[0].login, **ufms[2].files, "method": "api", "ca_path": str(issuers)}
    site.add_ufm({})
    site.variables.update({f"ufm_{name}": value for name, value in options.items()})
    site.run("apply")

    def extension_files():
        files = snapshot(*(ufm.user_ext.parent for ufm in ufms))
        return {name: file for name, file in files.items() if name not in {str(ufm.generated) for ufm in ufms}}

    prove_cases(site, UFM_CASES, extension_files, ufms)


@pytest.mark.parametrize(("variables", "words"), OPENSM_REFUSALS, ids=[next(iter(v)) for v, _w in OPENSM_REFUSALS])
def test_refused_on_a_manager(start_lab, tmp_path, variables, words):
    lab = start_lab(partitions=TENANTS_FILE)
    site = Site(tmp_path / "site", lab, **tenants("node0002", "node[0003-0005]"), fabric_qos=on_key(0x10, 2))
    before = files_of(lab)
    for action in ("plan", "apply"):
        site.fail(action, words, fabric_allow="restart", **variables)
    assert touched(before, files_of(lab)) == set()


def test_refused_on_ufm(ufm, tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6), **tenants(), fabric_allow="mass_change,unreachable_manager")
    site.add_ufm(ufm.login)
    for action in ("plan", "apply"):
        site.fail(action, "ufm_partitions", **UFM_REFUSAL)
    assert ufm.writes == []
