"""`health` on a site's real plans and dump, against a second reading of both that shares no code with ours."""

import csv
import re
from collections import Counter

import pytest

from support.modules import SHARED, only_in_full
from support.sites import Site

FOLDER = SHARED / "corpus" / "cabling"
DUMP = FOLDER / "ibnetdiscover-director-putty.txt"

pytestmark = pytest.mark.skipif(not DUMP.exists(), reason="the shared corpus is absent")


def as_planned(description, port):
    """An end as this site's plans spell it: a switch and a port, or an adapter's description."""
    if match := re.fullmatch(r"MF0;(.*):\w+/(?:([LS])0?(\d+)/)?U(\d)", description):
        name, kind, blade, chip = match.groups()
        return name.lower(), f"{kind}{blade} {chip}/{port}" if kind else str(port)
    return description.lower(), ""


@pytest.fixture(scope="module")
def wire():
    """For each cabled port of a switch, by its node's GUID and its number: both ends, as planned."""
    found = {}
    for line in DUMP.read_text().splitlines():
        if node := re.match(r'(Switch|Ca) *\d+ "[SH]-(\w+)"# "(.*)"', line):
            kind, guid, description = node.groups()
        elif (cable := re.match(r'\[(\d+)\]"[SH]-\w+"\[(\d+)\].*# "(.*)"', line)) and kind == "Switch":
            found[f"0x{guid}", int(cable[1])] = as_planned(description, cable[1]), as_planned(cable[3], cable[2])
    return found


def planned(name):
    def end(device, port):
        if port.lower().startswith(device.lower()):
            return port.lower(), ""
        return device.lower(), re.sub(r"Blade 0?(\d+)_Port", r"L\1", port).removeprefix("Port ")

    rows = list(csv.reader((FOLDER / name).read_text().splitlines()))[1:]
    return {frozenset([end(*row[:2]), end(*row[2:4])]) for row in rows}


def health(tmp_path, *names, fails):
    site = Site(tmp_path)
    plans = [str(FOLDER / name) for name in names]
    site.run("health", fails=fails, fabric_cabling=plans, fabric_discover_from=str(DUMP))
    return site.output("health.json")


def test_the_host_plan_differs_in_four_cables_and_lacks_some(tmp_path, wire):
    report = health(tmp_path, "ndt-switch-to-host.ndt", "ndt-switch-to-switch.ndt", fails=True)
    hosts, uplinks = planned("ndt-switch-to-host.ndt"), planned("ndt-switch-to-switch.ndt")
    assert (len(hosts), len(uplinks), report["checked"]["planned_links"]) == (2223, 3195, 5418)
    outside = {port: frozenset(ends) for port, ends in wire.items() if ends[0][0] != ends[1][0]}
    assert uplinks <= {*outside.values()}
    absent = hosts - {*outside.values()}
    unplanned = {port for port, ends in outside.items() if ends not in hosts and ends not in uplinks}
    assert (len(absent), len(unplanned)) == (4, 109)

    def spelled(end):
        name, label = end["device"].lower(), end["label"].lower()
        return (name, label.removeprefix("port ")) if end["is_switch"] else (f"{name} {label}", "")

    cables = [cable for problem in report["problems"] for cable in problem["cables"]]
    assert {frozenset(map(spelled, (each["end"], each["planned"]))) for each in cables if each["planned"]} == absent
    linked = [end for each in cables if each["found"] for end in (each["end"], each["found"]) if end["is_switch"]]
    assert sorted((end["node_guid"], end["port"]) for end in linked) == sorted(unplanned)
    kinds = Counter(problem["kind"] for problem in report["problems"])
    assert (kinds["missing-link"], kinds["miscabled"]) == (1, 2)


@only_in_full
def test_the_plan_of_switch_links_is_met_and_says_nothing_of_hosts(tmp_path):
    report = health(tmp_path, "ndt-switch-to-switch.ndt", fails=False)
    assert (report["checked"]["planned_links"], report["problems"]) == (3195, [])


@only_in_full
def test_another_sites_spreadsheet_is_read_and_none_of_it_is_found(tmp_path):
    report = health(tmp_path, "ndt-spreadsheet-switch-to-switch.csv", fails=True)
    cables = Counter(problem["kind"] for problem in report["problems"] for _cable in problem["cables"])
    assert cables == {"missing-link": 400, "unplanned-link": 3195}
    assert any("calls two devices DSM07-0101-0801-02IB1" in problem["message"] for problem in report["problems"])
