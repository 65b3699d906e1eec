"""Two tenants on a lab, and a judge of what a watcher sees while hosts move between them."""

import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from support.labs import ISOLATING_DEFAULT, host, tenant, wait_until
from support.modules import COLLECTIONS, IS_FULL

SEED = int(os.environ.get("SOAK_SEED", "0"))

# The keys that all hosts keep push a tenant's second key into the second block, so that a move changes both blocks.
SHARED_KEYS = range(0x200, 0x220)
TENANT_KEYS = ((0x10, 0x11), (0x20, 0x21))
_HERE = Path(__file__).parent


def rounds(quick, full):
    return range(full if IS_FULL else quick)


def outcome(run):
    """A module's result, whether it failed or not. A traceback is neither."""
    output, errors = run.communicate(timeout=200)
    assert output.strip(), errors
    result = json.loads(output)
    assert "Traceback" not in errors, errors
    return {"failed": False, **result, "errors": errors}


class Tenants:
    """Hosts 0 and 1 are left to the managers. Hosts after `movers` stay out of the tenants, and may flap."""

    def __init__(self, lab, counts, random, movers=range(2, 6)):
        self.lab, self.counts, self.random = lab, counts, random
        self.side = {number: number % 2 for number in movers}
        for manager in reversed(lab.managers):
            manager.apply(partitions=self.partitions())
        self.files = [str(file) for each in lab.managers for file in (each.partitions, each.options)]
        lids, walk = lab.master.lids(), lab.master.tool("ibnetdiscover", "-s")
        routes = {int(node, 16) + 1: route for route, node in re.findall(r"([\d,]+) -> new [\w ]+\{(\w+)\}", walk)}
        ports = {number: [lids[host(number)], routes[int(host(number), 16)]] for number in self.side}
        watched = {"files": self.files, "ports": ports}
        self._watcher = subprocess.Popen(
            [lab.master.folder / "python", _HERE / "watcher.py", json.dumps(watched)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self._seen, self._now = {}, {}
        self.settle(is_first=True)

    def close(self):
        if self._watcher.returncode is None:
            self._watcher.communicate(timeout=60)

    def partitions(self):
        wanted = [{**ISOLATING_DEFAULT, "ipoib": True}, *(tenant(key, *self.side) for key in SHARED_KEYS)]
        for side, (first, second) in enumerate(TENANT_KEYS):
            members = [side, *(number for number in self.side if self.side[number] == side)]
            wanted += [tenant(first, *members, index0=True), tenant(second, *members)]
        return wanted

    def edits_for(self, number):
        """What puts this one host where it is wanted, and leaves the others alone."""
        return [
            tenant(key, number, members_mode="add" if side == self.side[number] else "remove")
            for side, keys in enumerate(TENANT_KEYS)
            for key in keys
        ]

    def move(self, *hosts):
        """Change what is wanted, by default for some hosts at random."""
        for number in hosts or self.random.sample(list(self.side), self.random.randint(1, len(self.side))):
            self.side[number] ^= 1

    def start(self, manager=None, tripwire=None, **arguments):
        manager = manager or self.lab.master
        arguments = manager.role_arguments(**{"partitions": self.partitions(), "timeout": 60, **arguments})
        if not tripwire:
            return manager.start_module("internal_opensm", **arguments)
        request = manager.folder / "request.json"
        request.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}, default=str))
        with request.open() as standard_input:
            return subprocess.Popen(
                [manager.folder / "python", _HERE / "tripwire.py", *map(str, tripwire)],
                env={**os.environ, "PYTHONPATH": str(COLLECTIONS)},
                stdin=standard_input,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )

    def apply(self, manager=None, **arguments):
        """A run that may fail. If a master's run succeeds, the ports must bear it out."""
        result = outcome(self.start(manager, **arguments))
        self.counts["runs that failed and said so" if result["failed"] else "runs that succeeded"] += 1
        if not result["failed"] and (manager is None or result["sm_state"] == "master"):
            assert self.wrong_hosts() == [], result
        return result

    def converge(self, manager=None, **arguments):
        result = self.apply(manager, **arguments)
        assert not result["failed"], result["msg"]
        return result

    def look(self):
        print(file=self._watcher.stdin, flush=True)
        report = json.loads(self._watcher.stdout.readline())
        for name, values in report["seen"].items():
            self._seen.setdefault(name, set()).update(values)
        self.counts["readings by the watcher"] += report["readings"]
        self._now = report["now"]
        return self._now

    def slots(self):
        """By host. Just after a link event, a port can be out of reach."""
        wait_until(lambda: None not in self.look().values())
        return {number: f"{self._now[f'{number}/0']} {self._now[f'{number}/1']}".split() for number in self.side}

    def wrong_hosts(self):
        return [number for number, slots in self.slots().items() if _meaning(slots) != self._table(self.side[number])]

    def settle(self, is_first=False, steps=1):
        """The change is complete: all that was seen since the last one must be what was then, or what is now.

        A change in several `steps`, such as one that was undone first, passes through further slot orders and files.
        """
        assert self.wrong_hosts() == []
        for name, values in {} if is_first else self._seen.items():
            for value in values - {self._before[name], self._now[name]}:
                assert steps > 1, (name, self._before[name], value, self._now[name])
                is_whole = _is_whole_file if name in self.files else _is_one_tenants_block
                assert is_whole(value, self._before[name]), (name, self._before[name], value)
        for manager in self.lab.managers:
            assert not re.search("PARSE ERROR|default config", manager.log)
        self._before, self._seen = self._now, {}

    @staticmethod
    def _table(side):
        keys = [f"{key | 0x8000:04x}" for key in (*TENANT_KEYS[side], *SHARED_KEYS)]
        return keys[0], {"7fff", *keys}


def _meaning(slots):
    return slots[0], set(slots) - {"0000"}


def _is_whole_file(text, earlier):
    """Moves only shuffle the GUIDs."""
    return sorted(re.findall(r"\w+|;", text)) == sorted(re.findall(r"\w+|;", earlier))


def _is_one_tenants_block(block, earlier):
    tenants = [{f"{key | 0x8000:04x}" for key in keys} for keys in TENANT_KEYS]
    own, kept = set(block.split()) - {"0000", "7fff"}, set(earlier.split()).difference({"0000", "7fff"}, *tenants)
    return kept <= own and any(own - kept <= keys for keys in tenants)


@contextmanager
def flapping(lab, links, counts, random):
    """Takes links down and up again, each of which makes OpenSM sweep and read its files."""
    is_over = threading.Event()

    def flap():
        while not is_over.is_set():
            link = random.choice(links)
            for command in ("Unlink", "ReLink"):
                lab.command(f"{command} {link}")
                is_over.wait(random.uniform(0.02, 0.6))
            counts["link flaps"] += 1

    thread = threading.Thread(target=flap)
    thread.start()
    try:
        yield
        assert thread.is_alive()
    finally:
        is_over.set()
        thread.join()
