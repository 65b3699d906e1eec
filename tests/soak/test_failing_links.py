import pytest

from support.labs import host
from support.soak import IS_FULL, rounds

pytestmark = pytest.mark.timeout(3600 if IS_FULL else 600)

PKEY_TABLE = 0x16


def test_packet_loss_on_a_dozen_links(start_tenants, counts, random):
    tenants = start_tenants(hosts=14, movers=range(2, 14))
    for _round in rounds(1, 25):
        percent = random.choice([1, 3, 10, 30])
        for number in tenants.side:
            tenants.lab.console("Error", number, percent)
        tenants.move()
        result = tenants.apply(timeout=60 if IS_FULL else 4)
        assert not result["failed"] or result["cause"] in ("mismatch", "timeout")
        counts[f"changes at {percent:2}% loss, {'failed' if result['failed'] else 'verified'}"] += 1

        for number in tenants.side:
            tenants.lab.console("Error", number, 0)
        tenants.converge()
        tenants.settle()


def test_port_that_never_answers(start_tenants, counts, random):
    tenants = start_tenants()
    for turn in rounds(1, 8):
        silent, only = random.choice(list(tenants.side)), [PKEY_TABLE] * (turn % 2 == 0)
        tenants.lab.console("Error", silent, 100, *only)
        tenants.move(*tenants.side)
        result = tenants.apply(timeout=60 if IS_FULL else 2)
        assert result["failed"]
        assert host(silent) in result["msg"]

        if turn % 4 < 2:  # What is owed must outlive the daemon.
            tenants.lab.master.restart(waits=False)
            assert tenants.apply(timeout=2)["failed"]
        tenants.lab.console("Error", silent, 0, *only)
        tenants.converge()
        tenants.settle()
        counts["ports that ignored P_Key packets" if only else "ports that ignored everything"] += 1
