"""The security profile's options, its demands on the keys, and what validate says of it."""

from pathlib import Path

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.opensm_conf import read_build
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.options import Build
from ansible_collections.ibfabric.core.plugins.module_utils._model.review import option_findings
from ansible_collections.ibfabric.core.plugins.module_utils._model.security_profile import (
    PROTECTIONS,
    not_offered,
    profile_options,
    require_keys,
)
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.build import installed_build
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.process import Daemon
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.routing_engine import routing_failure
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.running_state import RunningState
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.files.key_files import (
    close,
    is_shared_folder,
    open_key_files,
)
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.inventory import Inventory, InventoryHost
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.resolving import resolve
from support.hardening import KEYS, NVIDIA_OPTIONS, hardened, shown_keys
from support.labs import host
from support.modules import SHARED
from support.sites import Other, Site, topology_of

UPSTREAM = {
    "m_key_protection_level": "2",
    "m_key_lease_period": "65535",
    "m_key_lookup": "TRUE",
    "part_enforce": "both",
    "no_partition_enforcement": "FALSE",
}


@pytest.fixture
def nvidia():
    return Build({**installed_build().defaults, **NVIDIA_OPTIONS})


def test_upstream_gets_what_it_has():
    assert profile_options(installed_build(), KEYS, [1]) == UPSTREAM
    assert not_offered(installed_build()) == list(PROTECTIONS[2:])


def test_each_option_goes_only_to_a_build_that_has_it(nvidia):
    options = profile_options(nvidia, KEYS, [0x22, 0x11])
    seed = options.pop("key_mgr_seed")
    assert options == {
        **UPSTREAM,
        "m_key_per_port": "TRUE",
        "vs_key_enable": "2",
        "vs_key_lease_period": "65535",
        "sa_enhanced_trust_model": "TRUE",
        "sa_etm_max_num_mcgs": "128",
        "allowed_sm_guids": "0x0000000000000011,0x0000000000000022",
    }
    assert [each.title for each in not_offered(nvidia)] == ["congestion control keys", "node-to-node keys"]
    assert (bool(int(seed, 16)), shown_keys(seed)) == (True, [])
    assert profile_options(nvidia, {"m_key": "0x2"}, [])["key_mgr_seed"] != seed


def test_a_real_file_of_nvidias_build_has_every_option():
    file = SHARED / "corpus" / "opensm-conf" / "nvidia-5x-fasrc-2024.conf"
    if not file.exists():
        pytest.skip("the shared corpus is absent")
    options = profile_options(read_build(file.read_bytes()), KEYS, [1])
    assert set(options) == {name for protection in PROTECTIONS for name in protection.options}


def test_without_the_managers_ports_nobody_is_shut_out(nvidia):
    assert profile_options(nvidia, KEYS, [])["allowed_sm_guids"] == "(null)"


@pytest.mark.parametrize(
    "given", [{"m_key_protection_level": "0"}, {"m_key_protection_level": "1"}, {"m_key_lookup": "FALSE"}]
)
def test_keys_for_each_port_do_not_overrule_git(nvidia, given):
    assert profile_options(nvidia, {**KEYS, **given}, [1])["m_key_per_port"] == "FALSE"


@pytest.mark.parametrize("name", KEYS)
@pytest.mark.parametrize("value", [None, 0, 1, "0x0000000000000001", " 0 ", "0xFFFFFFFFFFFFFFFF", (1 << 64) - 1])
def test_key_that_all_know_or_nobody_knows_is_refused(name, value):
    with pytest.raises(FabricError, match=rf"(for|of) {name}\b.*openssl rand.*ansible-vault") as refusal:
        require_keys({**KEYS, name: value})
    assert shown_keys(str(refusal.value)) == []


@pytest.mark.parametrize("value", ["", True, KEYS["m_key"] + "ff", KEYS["m_key"][2:], [KEYS["m_key"]]])
def test_key_that_is_no_number_is_refused_and_not_shown(value):
    with pytest.raises(FabricError, match="option m_key: ") as refusal:
        require_keys({**KEYS, "m_key": value})
    assert shown_keys(str(refusal.value)) == []


def test_random_seed_is_refused():
    with pytest.raises(FabricError, match="all bits of key_mgr_seed"):
        require_keys({**KEYS, "key_mgr_seed": "0xffffffffffffffff"})


@pytest.mark.parametrize(
    ("options", "subjects"),
    [
        ({}, ["m_key"]),
        ({"m_key_protection_level": "2"}, ["m_key"]),
        ({"m_key": "k"}, ["m_key_protection_level"]),
        ({"m_key": "k", "m_key_protection_level": "1"}, ["m_key_protection_level"]),
        ({"m_key": "k", "m_key_protection_level": "2"}, []),
        ({"m_key": "k", "m_key_protection_level": "3"}, []),
        ({"m_key": "k", "m_key_per_port": "TRUE"}, []),
    ],
)
def test_level_is_named_until_the_key_protects(options, subjects):
    options = {"sm_key": "k", "sa_key": "k", **options}
    found = list(option_findings(options, has_isolation_rules=True))
    assert [each.subject for each in found] == subjects
    assert all("m_key_protection_level" in each.message for each in found)
    assert {(each.id, each.severity) for each in found} <= {("default-management-key", "warning")}
    assert list(option_findings(options, has_isolation_rules=False)) == []


def test_copies_of_the_options_are_closed_and_its_neighbours_are_not(tmp_path):
    copies = ["opensm.conf", "opensm.conf.41.2026-01-01@10:00:00~", "opensm.conf.rpmsave", "opensm.conf~"]
    for name in (*copies, "partitions.conf"):
        (tmp_path / name).touch()
        (tmp_path / name).chmod(0o640)
    (tmp_path / "opensm.conf.link").symlink_to("partitions.conf")
    (tmp_path / ".ibfabric").mkdir()
    (tmp_path / ".ibfabric").chmod(0o755)
    found = open_key_files(tmp_path / "opensm.conf", None)
    assert [path.name for path in found] == [".ibfabric", *copies]
    close(found)
    assert [path.stat().st_mode & 0o777 for path in found] == [0o700, *[0o600] * 4]
    assert open_key_files(tmp_path / "opensm.conf", None) == []
    assert open_key_files(tmp_path / "new" / "opensm.conf", None) == []


def test_folders_that_others_need_are_known(tmp_path):
    assert all(is_shared_folder(Path(name)) for name in ("/", "/tmp", "/etc", "/var/log"))
    assert not is_shared_folder(tmp_path)


def test_errors_that_hold_keys_are_not_quoted_from_the_log(tmp_path):
    errors = [
        "ftree: the fabric is no fat tree",
        "osm_ucast_mgr_process: No routing engine able to successfully configure switch tables on current fabric",
        f"smi_rcv_process_get_response: ERR 2F18: Got SM (a) with sm_key {KEYS['sm_key']} that doesn't match",
        f"sa_mad_ctrl_rcv_callback: ERR 1A04: Non-Zero MAD SM_Key: 0x5 != SM_Key: {KEYS['sa_key']}; SA MAD ignored",
        f"osm_report_notice: Reporting Security Notice from LID 2, M_Key {KEYS['m_key']}",
    ]
    (tmp_path / "log").write_text("".join(f"Jan 01 00:00:00 1 [1] 0x01 -> {error}\n" for error in errors))
    daemon = Daemon(None, tmp_path / "opensm.conf", {"routing_engine": "ftree", "log_file": "log"}, tmp_path, None)
    failure = routing_failure(RunningState(daemon, {}))
    assert ("no fat tree" in failure, shown_keys(failure)) == (True, [])


@pytest.mark.parametrize(("ufm", "expected"), [("node0001", ["0x0002c90200b00001", host(0), host(1)]), ("other", [])])
def test_ports_of_all_kinds_of_manager_are_allowed_or_there_is_no_list(tmp_path, ufm, expected):
    Site(tmp_path, topology=topology_of(6))
    variables = {"fabric_dir": str(tmp_path), "fabric_topology": "topology.yml", "fabric_opensm": KEYS}
    kinds = {"sm": "opensm", "leaf1": "switch", ufm: "ufm"}
    hosts = {name: InventoryHost(kind, True, host(0) if name == "sm" else None, None) for name, kind in kinds.items()}
    inventory = Inventory("plan", {**variables, "fabric_security_profile": "tenants"}, hosts, {}, "managers", "")
    assert resolve(inventory).request.manager_ports == [int(guid, 16) for guid in expected]


def test_validate_takes_stand_ins_and_sees_what_git_overrules(tmp_path):
    site = Site(tmp_path, topology=topology_of(6), **hardened(m_key="{{ vault_m_key }}"))
    site.fail("validate", "lacks a secret value for m_key.*ansible-vault", vault_m_key=0)
    assert "Findings" not in site.run("validate", vault_m_key=2).output
    overruled = site.run("validate", fabric_opensm={**KEYS, "m_key_protection_level": 0})
    assert "default-management-key:m_key_protection_level (warning)" in overruled.output


@pytest.mark.parametrize("groups", [["ib_ufm"], ["ib_switches", "ib_subnet_managers"]])
def test_manager_that_takes_no_options_is_refused_by_name(tmp_path, groups):
    site = Site(tmp_path, topology=topology_of(6), **hardened())
    site.variables["fabric_partitions"] = [{**each, "index0": False} for each in site.variables["fabric_partitions"]]
    site.others["node0001"] = Other(groups, site.variables)
    site.fail("validate", "hosts-only: fabric_security_profile cannot give node0001 the keys, the protection level")
