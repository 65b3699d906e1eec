import pytest

from support.labs import ISOLATING_DEFAULT, host, tenant
from support.soak import IS_FULL, outcome, rounds

pytestmark = pytest.mark.timeout(3600 if IS_FULL else 240)


def test_tenancies_in_a_row_cost_no_key_unnoticed(start_lab, counts):
    """The quick share gives each tenancy more keys, and so reaches the table's end sooner."""
    manager = start_lab().master
    lid, size = manager.lids()[host(2)], 2 if IS_FULL else 32

    def apply(keys, **arguments):
        wanted = [ISOLATING_DEFAULT, tenant(keys[0], 2, index0=True), *(tenant(key, 2) for key in keys[1:])]
        arguments = manager.role_arguments(partitions=wanted, exclusive=True, **arguments)
        result = outcome(manager.start_module("internal_opensm", **arguments))
        slots, full_keys = manager.slots(lid), [f"{key | 0x8000:04x}" for key in keys]
        is_right = (slots[0], set(slots) - {"0000"}) == (full_keys[0], {"7fff", *full_keys})
        assert result["failed"] != is_right, (result, slots)
        return result

    for tenancy in rounds(3, 200):
        keys = range(1 + tenancy * size, 1 + (tenancy + 1) * size)
        result = apply(keys)
        counts["tenancies"] += 1
        if result["failed"]:
            counts["keys lost and reported"] += 1
            assert "keep_pkey_indexes" in result["msg"]
            assert not apply(keys, options={"keep_pkey_indexes": False})["failed"]
            assert not apply(keys, options={"keep_pkey_indexes": True})["failed"]
    assert counts["keys lost and reported"]
