"""Times, peak memory, and the rows that report them."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

from support.modules import COLLECTIONS


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # Of the largest process.
    cpu_seconds: float = 0  # Without those of the simulator and of OpenSM.


# A child's peak memory starts at that of its parent, so a small process stands in between.
_METER = """
import resource, subprocess, sys, time
start = time.monotonic()
subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.monotonic() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)
"""


def cost_of_playbook(*arguments):
    return cost_of(Path(sys.executable).with_name("ansible-playbook"), *arguments)


def cost_of(*words):
    command = [sys.executable, "-c", _METER, *map(str, words)]
    environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS)}
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr[-3000:]
    return Cost(*map(float, run.stdout.split()))


def in_turns(runs, *sides):
    """The median cost of each side. They take turns, so that a slow minute costs all of them alike."""
    rounds = [[side() for side in sides] for _run in range(runs)]
    return [Cost(*map(median, zip(*costs))) for costs in zip(*rounds)]


def write_play(path, *tasks, hosts="all"):
    path.write_text(json.dumps([{"hosts": hosts, "gather_facts": False, "tasks": list(tasks)}]))
    return path


def row(work, ours, other, unit="s", at_most=None, at_least=None):
    ratio = ours / other
    if not at_most and not at_least:
        return f"{work}: {ratio:.2f} times ({ours:.2f} / {other:.2f} {unit})"
    target, is_met = (
        (f"at most {at_most}", ratio <= at_most) if at_most else (f"at least {at_least}", ratio >= at_least)
    )
    return f"{work}: {ratio:.2f} times ({ours:.2f} / {other:.2f} {unit}); {target}: {'met' if is_met else 'MISSED'}"
