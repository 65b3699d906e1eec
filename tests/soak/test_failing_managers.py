import re
import time

import pytest

from support.labs import wait_until
from support.modules import only_in_full
from support.soak import IS_FULL, rounds

pytestmark = pytest.mark.timeout(3600 if IS_FULL else 600)

QUICK_FAILOVER = {"sminfo_polling_timeout": 300, "polling_retry_number": 2}
# The function of the run from which to count, and among how many of its moments to choose.
MOMENTS = {"before": ("_write", 100), "during": ("_wait", 8), "after": ("_done", 3)}


def await_takeover(standby, counts):
    """A query that the master had taken when it was killed never times out in ibsim, and strands the standby."""
    deadline = time.monotonic() + 10
    wait_until(lambda: standby.has_swept or time.monotonic() > deadline)
    if not standby.has_swept:
        counts["standbys that the simulator stranded"] += 1
        standby.restart()


def kill_master(tenants, when, **arguments):
    function, moments = MOMENTS[when]
    tripwire = (function, tenants.random.randrange(moments), tenants.lab.master.pid)
    result = tenants.apply(tripwire=tripwire, **arguments)
    assert int(re.search(r"moments: (\d+)", result["errors"])[1]) > tripwire[1]
    tenants.counts[f"kills {when} the sweep"] += 1
    return result


def test_master_killed_and_restarted(start_tenants):
    tenants = start_tenants()
    for turn in rounds(2, 30):
        tenants.move()
        when = list(MOMENTS)[turn % 3]
        result = kill_master(tenants, when)
        assert result["failed"] or when != "before"
        tenants.lab.free_dead_clients()
        if result["failed"]:
            assert (result["cause"], result["rolled_back"], result["ports_verified"]) == ("died", True, 11), result
        else:
            tenants.lab.master.restart()
        tenants.converge()
        tenants.settle(steps=3)


@only_in_full
@pytest.mark.parametrize("when", list(MOMENTS))
def test_master_killed_and_standby_takes_over(start_tenants, counts, when):
    for _round in range(4):
        tenants = start_tenants(managers=2, options=QUICK_FAILOVER)
        master, standby = tenants.lab.managers
        tenants.move()
        tenants.converge(standby)
        kill_master(tenants, when, restart_command=None)
        await_takeover(standby, counts)
        assert tenants.wrong_hosts() == []
        for manager in (standby, master):
            tenants.converge(manager, restart_command=None)
        tenants.settle()
        assert master.partitions.read_text() == standby.partitions.read_text()
        tenants.close()
        tenants.lab.stop()


def test_standby_that_is_down_and_comes_back(start_tenants, counts):
    for turn in rounds(1, 6):
        tenants = start_tenants(managers=2, options=QUICK_FAILOVER)
        master, standby = tenants.lab.managers
        standby.stop()
        tenants.move()
        is_host_up = bool(turn % 2)
        if is_host_up:
            assert tenants.converge(standby)["sm_state"] == "stopped"
        tenants.converge()

        standby.start_as_standby()
        assert tenants.converge(standby)["changed"] != is_host_up
        master.stop()
        wait_until(lambda: standby.has_swept)  # noqa: B023
        tenants.settle()
        counts[f"returns of {'the daemon' if is_host_up else 'a host that missed the change'}"] += 1
        tenants.close()
        tenants.lab.stop()
