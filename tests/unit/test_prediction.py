"""The tables that OpenSM 3.3.23 programmed for 49 files."""

import json

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.ibnetdiscover import parse_dump
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import read
from support.modules import ROOT

DATA = ROOT / "tests" / "data"
CASES = json.loads((DATA / "partitions.json").read_text())
PORTS = [port._replace(pkey_capacity=64) for port in parse_dump((DATA / "six-hosts.topo").read_text()).end_ports()]
GUIDS = {port.description.split()[0]: port.guid for port in PORTS}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_recorded_case(case):
    reading = read(None if case["file"] is None else case["file"].encode())
    tables = reading.predict(PORTS, GUIDS["node0000"])

    assert (reading.error is not None) == case["rejected"]
    assert any(table.overflow for table in tables.values()) == ("ERR 0512" in case["log_errors"])
    for name, recorded in case["tables"].items():
        slots = [int(key, 16) for key in recorded.split()]
        assert (tables[GUIDS[name]].index0, tables[GUIDS[name]].keys) == (slots[0], set(slots))
