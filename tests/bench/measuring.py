"""Times, peak memory, and the rows that report them."""

import json
import os
import subprocess
import sys
import tempfile
import time
from statistics import median
from typing import NamedTuple

from support.modules import COLLECTIONS


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # Of the largest process.


def cost_of_playbook(*arguments):
    command = [os.path.join(os.path.dirname(sys.executable), "ansible-playbook"), *map(str, arguments)]
    environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS)}
    with tempfile.TemporaryFile("w+") as output:
        start = time.monotonic()
        process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _pid, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.monotonic() - start, status
        output.seek(0)
        assert status == 0, output.read()[-3000:]
    return Cost(seconds, usage.ru_maxrss / 1024)


def in_turns(runs, *sides):
    """The median cost of each side. They take turns, so that a slow minute costs all of them alike."""
    rounds = [[side() for side in sides] for _run in range(runs)]
    return [Cost(*map(median, zip(*costs))) for costs in zip(*rounds)]


def write_play(path, *tasks, hosts="all"):
    path.write_text(json.dumps([{"hosts": hosts, "gather_facts": False, "tasks": list(tasks)}]))
    return path


def row(work, ours, other, unit="s", at_most=None, at_least=None):
    ratio = ours / other
    target, is_met = (
        (f"at most {at_most}", ratio <= at_most) if at_most else (f"at least {at_least}", ratio >= at_least)
    )
    return f"{work}: {ratio:.2f} times ({ours:.2f} / {other:.2f} {unit}); {target}: {'met' if is_met else 'MISSED'}"
