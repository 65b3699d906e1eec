import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.members import parse_member
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import parse_intent
from ansible_collections.ibfabric.core.plugins.module_utils._model.values import (
    parse_guid,
    parse_mtu,
    parse_pkey,
    parse_pkey_set,
    parse_rate,
)

GUID = 0x0002C90300A00011


@pytest.mark.parametrize(
    "spelling",
    [GUID, "0x0002c90300a00011", "0X2C90300A00011", "0002c90300a00011", "2c90300a00011", " 0x2c90300a00011\n",
     "00:02:C9:03:00:a0:00:11", "0:2:c9:3:0:a0:0:11", "0002:c903:00a0:0011"],
)  # fmt: skip
def test_guid_spellings(spelling):
    assert parse_guid(spelling) == GUID


def test_sixteen_quoted_digits_are_hex():
    assert parse_guid("1070120300112233") == 0x1070120300112233


@pytest.mark.parametrize(
    ("parse", "value", "message"),
    [
        (parse_guid, 69896170120953, "quote this value"),  # YAML's reading of 24:58:07:03:00:11:22:33
        (parse_guid, 1070120300112233, "quote this value"),
        (parse_guid, str(GUID), "decimal for 0x2c90300a00011"),
        (parse_guid, "c001", "not a GUID"),
        (parse_guid, "0x0", "not all zero"),
        (parse_guid, "0x1" + "0" * 16, "1 to 16 hex digits"),
        (parse_guid, True, "not a GUID"),
        (parse_member, "ALL_CA", "Did you mean ALL_CAS"),
        (parse_pkey, "8001", "could be 0x8001 or the decimal for 0x1f41"),
        (parse_pkey, 0x8000, "out of range"),
        (parse_pkey, 0x17FFF, "out of range"),
        (parse_pkey, None, "not a partition key"),
        (parse_pkey_set, "0x20-0x10", "backwards"),
        (parse_mtu, 1500, "2048 or 4096"),
        (parse_rate, 1, "Give Gb/s"),
        (parse_rate, 16, "Give Gb/s"),
    ],
)
def test_refusals(parse, value, message):
    with pytest.raises(FabricError, match=message):
        parse(value)


def test_keys_units_and_keywords():
    assert {parse_pkey(key) for key in (0x10, 0x8010, "0x0010", "0X8010")} == {0x10}
    assert parse_pkey("7FFF") == 0x7FFF
    assert parse_pkey_set(["0x10-0x12", 0x8020]) == parse_pkey_set("0x10 - 0x12, 0x20") == {0x10, 0x11, 0x12, 0x20}
    assert [parse_mtu(4096), parse_mtu("4096"), parse_mtu(5)] == [5, 5, 5]
    assert [parse_rate(2.5), parse_rate("100"), parse_rate(10.0), parse_rate(400)] == [2, 16, 3, 21]
    assert parse_member("all_switches") == "ALL_SWITCHES"


@pytest.mark.parametrize("number", [0, 1, "1"])
def test_a_number_in_index0_is_not_true_or_false(number):
    with pytest.raises(FabricError, match="GUID"):
        parse_intent([{"pkey": 0x10, "index0": number}])
