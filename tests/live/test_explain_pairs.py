"""`explain` on random pairs of hosts, judged by OpenSM's path records and by ibtracert."""

import random
import re
from collections import Counter

import pytest

from support.explaining import explain
from support.labs import host
from support.modules import IS_FULL
from support.sites import DEFAULT, Site, has_path, partition

HOSTS = 16  # Four on each of four leaves, under four spines.
PAIRS_IN_ROUND = 100 if IS_FULL else 10
FIRST_LEAF, FIRST_UPLINK = 0x0002C90200B00000, 21
IN_GIT, HELD = 5, 10  # The hosts in quarantine.


def name(number):
    return f"node{number:04d}"


def random_partitions(dice):
    """Two tenants with limited members among the full ones, and a partition across them that is not on index 0."""
    hosts = [name(number) for number in dice.sample(range(1, HOSTS), HOSTS - 1)]
    blue, green, shared = hosts[:9], hosts[9:], dice.sample(hosts, 8)
    return [
        DEFAULT,
        partition(0x10, "blue", members={"full": blue[:6], "limited": blue[6:]}),
        partition(0x20, "green", members={"full": green[:4], "limited": green[4:]}),
        {"pkey": 0x30, "name": "shared", "members": {"full": shared[:3], "limited": shared[3:]}},
    ]


class Judge:
    """Knows the faults that were planted, and asks infiniband-diags for the rest."""

    def __init__(self, lab):
        self.lab, self.lids, self.unplugged, self.has_master = lab, lab.master.lids(), set(), True

    def trace(self, a, b):
        """The switches on the way, each with the port by which it is left. None if the route does not arrive."""
        run = self.lab.tool_on(a, "ibtracert", self.lids[host(a)], self.lids[host(b)])
        if run.returncode:
            return None
        exits, names = re.findall(r"(?m)^\[(\d+)\] ->", run.stdout), re.findall(r'-> switch .* "(\w+)"', run.stdout)
        return [f"{switch}/{port}" for switch, port in zip(names, exits[1:])]

    def cause(self, a, b):
        if not self.has_master:
            return "no-master"
        if self.unplugged & {a, b}:
            return "link"
        if not has_path(self.lab.master, host(a), host(b)):
            return "quarantine" if {a, b} & {IN_GIT, HELD} else "partition"
        return None if self.trace(a, b) and self.trace(b, a) else "route"

    def path(self, a, b, pkey):
        ends = ["--slid", self.lids[host(a)], "--dlid", self.lids[host(b)], "--pkey", pkey]
        fields = dict(re.findall(r"(\w+)\.+(0x\w+)", self.lab.master.tool("saquery", "-p", *ends)))
        mtu, rate, level = (int(fields[field], 16) & 0x3F for field in ("mtu", "rate", "sl"))
        return {"mtu": 128 << mtu, "rate_gbps": {16: 100, 17: 200}[rate], "sl": level}


@pytest.mark.larger_in_full
def test_random_pairs_on_a_fabric_with_every_fault(start_lab, tmp_path):
    dice, causes = random.Random(1), Counter()
    lab = start_lab(hosts=HOSTS, options={"sweep_interval": 0, "sweep_on_trap": False})
    site = Site(tmp_path / "site", lab, fabric_managed_pkeys="all", fabric_partitions=random_partitions(dice))
    site.variables["fabric_quarantine"] = [name(IN_GIT)]
    site.run("apply", fabric_allow="mass_change", fabric_hold_quarantine=True, fabric_also_quarantine=name(HELD))
    judge = Judge(lab)

    def ask_random_pairs():
        for _pair in range(PAIRS_IN_ROUND):
            a, b = dice.sample(range(HOSTS), 2)
            report, cause = explain(site, name(a), name(b)), judge.cause(a, b)
            assert (report["can_talk"], report["cause"]) == (cause is None, cause), report["summary"]
            causes[cause] += 1
            if cause is None:
                (group,) = report["groups"]
                route, keys = group["route"], [key["pkey"] for key in group["keys"] if key["joins"]]
                assert [hop["from"] for hop in route["hops"][1:]] == judge.trace(a, b)
                assert [hop["from"] for hop in route["hops_back"][1:]] == judge.trace(b, a)
                assert {field: route[field] for field in ("mtu", "rate_gbps", "sl")} == judge.path(a, b, keys[0])

    ask_random_pairs()

    judge.unplugged = set(dice.sample(range(1, HOSTS), 2))
    for number in judge.unplugged:
        lab.console("Unlink", number)
    ask_random_pairs()

    for leaf in range(1, 4):  # The master does not hear of it, so its routes still take these cables.
        lab.command(f'Unlink "S-{FIRST_LEAF + leaf:016x}"[{FIRST_UPLINK + leaf}]')
    ask_random_pairs()

    lab.master.restart()
    ask_random_pairs()

    lab.master.stop()
    judge.has_master = False
    ask_random_pairs()
    print(causes)
    assert set(causes) == {None, "no-master", "link", "quarantine", "partition", "route"}
