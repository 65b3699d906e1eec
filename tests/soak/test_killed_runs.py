import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from support.modules import COLLECTIONS, only_in_full
from support.sites import Site
from support.soak import IS_FULL, flapping, outcome, rounds

pytestmark = pytest.mark.timeout(3600 if IS_FULL else 600)


def links_that_flap(lab):
    """A bystander's, and one of the two ways up from the manager's leaf."""
    return [lab.link_of(6), lab.uplink_of("leaf0")]


def test_run_killed_while_links_flap(start_tenants, counts, random):
    tenants = start_tenants(hosts=7)
    lab, master = tenants.lab, tenants.lab.master
    tenants.move()
    moments = int(re.search(r"moments: (\d+)", tenants.converge(tripwire=("_write", -1, 0))["errors"])[1])
    tenants.settle()

    kills = len(rounds(3, 200))
    with flapping(lab, links_that_flap(lab), counts, Random(random.random())):
        while counts["kills"] < kills:
            tenants.move()
            options = {"sweep_interval": 10 + counts["changes"]} if random.random() < 0.25 else None
            earlier = master.partitions.read_text()
            run = tenants.start(tripwire=("_write", random.randrange(moments), 0), options=options)
            run.communicate(timeout=200)
            counts["changes"] += 1
            if run.returncode == -signal.SIGKILL:
                counts["kills"] += 1
                counts[f"kills {'before' if master.partitions.read_text() == earlier else 'after'} the write"] += 1
                lab.free_dead_clients()
            tenants.converge(options=options)
            tenants.settle()
            assert [path.name for path in master.folder.rglob("*") if re.search(r"\.new$|^unfin", path.name)] == []
    counts["sweeps"] = master.log.count("SUBNET UP")
    assert not tenants.converge()["changed"]


def test_two_runs_at_once(start_tenants, counts):
    tenants = start_tenants()
    for _round in rounds(1, 25):
        runs = []
        for number in tenants.random.sample(list(tenants.side), 2):
            tenants.move(number)
            runs.append(tenants.start(partitions=tenants.edits_for(number)))
        assert [outcome(run).get("msg") for run in runs] == [None, None]
        tenants.settle(steps=2)
        counts["pairs of runs"] += 1


def family(pid):
    """Ansible's workers leave its process group."""
    children = []
    with suppress(OSError):
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")).split()
    return [pid, *(member for child in children for member in family(int(child)))]


@only_in_full
def test_playbook_killed(start_tenants, counts, random, tmp_path):
    tenants = start_tenants(managers=2)
    lab = tenants.lab
    site = Site(tmp_path / "site", lab, fabric_allow="mass_change", fabric_waive=["default-management-key"])
    site.variables.update(fabric_managed_pkeys=["0x1-0xfff", 0x7FFF], fabric_opensm={"force_log_flush": True})
    site.run("apply", fabric_partitions=tenants.partitions())
    tenants.settle(is_first=True)

    for turn in rounds(0, 6):
        tenants.move()
        wanted = {"fabric_partitions": tenants.partitions()}
        command = ["-i", site.folder / "hosts.json", "ibfabric.core.apply", "-e", json.dumps(wanted)]
        written = lab.managers[turn % 2].partitions  # The standby's is written first.
        earlier = written.read_text()
        with subprocess.Popen(
            [Path(sys.executable).with_name("ansible-playbook"), *command],
            env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS), "TMPDIR": str(tmp_path)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as run:
            while written.read_text() == earlier:
                assert run.poll() is None
                time.sleep(0.005)
            time.sleep(random.uniform(0, 0.1))
            for pid in family(run.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        assert run.returncode == -signal.SIGKILL
        counts["kills"] += 1
        lab.free_dead_clients()
        site.run("apply", **wanted)
        tenants.settle()
        assert lab.managers[1].partitions.read_text() == lab.master.partitions.read_text()
