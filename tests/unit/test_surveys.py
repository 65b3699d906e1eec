"""The pure parts of selfcheck and audit, in the cases that a lab does not give."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._contract.audit import (
    CANNOT_ENFORCE,
    ENFORCES,
    GuardedPort,
    HostAudit,
    PortReading,
)
from ansible_collections.ibfabric.core.plugins.module_utils._formats import diags
from ansible_collections.ibfabric.core.plugins.module_utils._live.diags import ask_tool, tool_version
from ansible_collections.ibfabric.core.plugins.module_utils._live.local_ports import LocalPort
from ansible_collections.ibfabric.core.plugins.module_utils._model.comparison import Readings, compare
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import Topology
from ansible_collections.ibfabric.core.plugins.module_utils._model.weak_options import is_weaker
from ansible_collections.ibfabric.core.plugins.module_utils._survey.open_keys import OTHER_FILES, showing_keys
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.audit.evidence import Evidence
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.audit.judging import judge
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.audit.ports import violations_to_remember
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import Selectors
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.selfcheck import problem_in
from support.sites import topology_of

SOUND = GuardedPort(1, True, True, True, 2, 0, 0, 0, False, ENFORCES)


def evidence_of(*ports, earlier=None, topology=None):
    hosts = {"watcher": HostAudit(PortReading(ports, (), ()))}
    return Evidence(hosts, {}, {"ufm": [9]}, Selectors(topology or Topology(), {}), earlier)


def statuses(evidence):
    return {check.id: check.status for check in judge(evidence)}


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ((1, 1), None, "agree"),
        ((1, 2), (1, 2), "disagree"),
        ((None, 2), (None, 2), "disagree"),
        ((1, 2), (2, 2), "unsteady"),
        ((1, 2), (2, 1), "unsteady"),
        ((1, 2), None, "unsteady"),
        ((1, None), (1, None), "failed"),
        ((None, None), None, "failed"),
    ],
)
def test_only_a_difference_that_comes_back_is_a_disagreement(first, second, status):
    def readings(values):
        return values and Readings(*({"port": value and {"lid": value}} for value in values))

    assert compare("port_info", "smpquery", readings(first), readings(second)).status == status


@pytest.mark.parametrize("comparisons", [[], [{"status": "agree"}, {"status": "failed"}]])
def test_a_host_that_has_compared_nothing_or_has_failed_to_fails_the_run(comparisons):
    hosts = {"a": {"comparisons": [{"status": "agree"}]}, "b": {"comparisons": comparisons}}
    assert problem_in(hosts).startswith("Not all comparisons could be made on b.")


def test_a_host_without_keys_fails_the_run_only_if_no_other_has_compared():
    keyless = {"b": {"comparisons": [{"status": "skipped"}]}}
    assert problem_in(keyless).startswith("Not all comparisons could be made on b.")
    assert problem_in({**keyless, "a": {"comparisons": [{"status": "agree"}]}}) is None


def test_a_missing_tool_says_what_to_install():
    assert tool_version("no-such-diag") is None
    with pytest.raises(FabricError, match="Install the package infiniband-diags"):
        ask_tool("no-such-diag", [], LocalPort("mlx5_0", 1, 1, "InfiniBand", "active"))


def test_a_table_that_is_cut_short_is_not_understood():
    row = "   0: 0xffff" + " 0x0000" * 7 + "\n"
    assert diags.read_pkeys(row + "8 pkeys capacity for this port\n").describe() == ["0xffff"]
    with pytest.raises(FabricError, match="lacks a whole P_Key table"):
        diags.read_pkeys(row + "128 pkeys capacity for this port\n")


def test_an_empty_reading_makes_every_check_unknown():
    assert set(statuses(evidence_of()).values()) == {"unknown"}


def test_a_partial_reading_is_not_good():
    assert statuses(evidence_of(SOUND))["m_key"] == "good"
    assert set(statuses(evidence_of(SOUND, topology=topology_of(6))).values()) == {"unknown"}  # No switch is seen.
    found = statuses(evidence_of(SOUND, SOUND._replace(guid=2, is_full_default_member=None, enforcement=None)))
    assert found["default_partition"] == found["enforcement"] == "unknown"


def test_a_switch_that_cannot_enforce_is_nothing_that_the_site_can_mend():
    assert statuses(evidence_of(SOUND._replace(enforcement=CANNOT_ENFORCE)))["enforcement"] == "not_offered"


@pytest.mark.parametrize(
    ("earlier", "count", "status"),
    [(5, 0, "good"), (5, 5, "good"), (5, 6, "exposed"), (5, 1, "exposed"), (0xFFFF, 0xFFFF, "unknown")],
)
def test_violations_count_from_the_last_audit_or_from_a_reset(earlier, count, status):
    evidence = evidence_of(SOUND._replace(m_key_violations=count), earlier={1: earlier})
    assert statuses(evidence)["key_violations"] == status


def test_counts_outlive_a_run_that_misses_their_ports_but_not_a_fabric_without_protection():
    assert violations_to_remember(evidence_of(earlier={7: 3})) == {7: 3}
    assert violations_to_remember(evidence_of(SOUND, earlier={1: 2, 7: 3})) == {7: 3}
    assert violations_to_remember(evidence_of(SOUND._replace(level=0), earlier={7: 3})) is None


@pytest.mark.parametrize(
    ("value", "weak"), [("(null)", True), ("0x1;0x2", True), ("0x1,", True), ("0x1,0x2", False), ("0", False)]
)
def test_a_list_of_managers_that_opensm_would_drop_is_weak(value, weak):
    assert is_weaker("allowed_sm_guids", value, "(null)") is weak


@pytest.mark.parametrize(
    ("name", "text", "mode", "shows"),
    [
        ("ibdiag.conf", "#m_key=0x00\nm_key=0x1234\r\n", 0o644, True),
        ("ibdiag.conf", "sa_key = 0x1234", 0o644, True),
        ("ibdiag.conf", "#m_key=0x1234\nm_key=0x00\nsa_key=1\n", 0o644, False),
        ("ibdiag.conf", "m_key=0x1234\n", 0o600, False),
        ("syslog", "OpenSM[7]:  Loading Cached Option:m_key = 0x0000000000001234\n", 0o644, True),
        ("syslog", "OpenSM[7]:  Loading Cached Option:sa_key = 0x0000000000000001\n", 0o644, False),
        ("syslog", "OpenSM[7]:  Loading Cached Option:m_key = 0x0000000000001234\n", 0o640, False),
    ],
)
def test_other_programs_files_count_if_all_can_read_a_key_in_them(name, text, mode, shows, tmp_path):
    path = tmp_path / name
    path.write_text(text)
    path.chmod(mode)
    pattern = next(pattern for usual, pattern in OTHER_FILES.items() if usual.name == name)
    assert showing_keys({path: pattern, tmp_path / "absent": pattern}) == [path] * shows
