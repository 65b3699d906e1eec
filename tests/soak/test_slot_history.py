import pytest

from support.labs import ISOLATING_DEFAULT, host, tenant
from support.soak import IS_FULL, outcome, rounds

pytestmark = pytest.mark.timeout(3600 if IS_FULL else 600)


def test_tenancies_in_a_row_cost_no_key_unnoticed(start_lab, counts):
    """OpenSM finds no slot for a default key that must leave index 0 while the table's last slot is in use.

    Every other tenancy claims index 0. The quick share gives the first one more keys, to reach the end at once.
    """
    manager = start_lab(strict=False).master  # Its tables end after 64 slots.
    lid = manager.lids()[host(2)]

    def apply(keys, claims, **arguments):
        wanted = [ISOLATING_DEFAULT, tenant(keys[0], 2, index0=claims), *(tenant(key, 2) for key in keys[1:])]
        arguments = manager.role_arguments(partitions=wanted, exclusive=True, managed_pkeys="all", **arguments)
        result = outcome(manager.start_module("internal_opensm", **arguments))
        slots, full_keys = manager.slots(lid), [f"{key | 0x8000:04x}" for key in keys]
        is_right = (slots[0], set(slots) - {"0000"}) == (full_keys[0] if claims else "7fff", {"7fff", *full_keys})
        assert result["failed"] != is_right, (result, slots)
        return result

    for tenancy in rounds(3, 200):
        keys = [0x100 + 2 * tenancy, 0x101 + 2 * tenancy, *range(1, 1 if IS_FULL or tenancy else 62)]
        claims = bool(tenancy % 2)
        result = apply(keys, claims)
        counts["tenancies"] += 1
        if result["failed"]:
            counts["keys lost and reported"] += 1
            assert "keep_pkey_indexes" in result["msg"]
            assert not apply(keys, claims, options={"keep_pkey_indexes": False})["failed"]
            assert not apply(keys, claims, options={"keep_pkey_indexes": True})["failed"]
    assert counts["keys lost and reported"]
