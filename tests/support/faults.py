"""Random faults on a lab's cables, and what `health` must say of each."""

import random
from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple

from ansible_collections.ibfabric.core.plugins.module_utils._model.counters import COUNTERS
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import Socket, Topology
from support.labs import wait_until


class Fault(NamedTuple):
    kind: str
    sockets: frozenset  # The switch ports that its cables are planned for.


def switch_port(guid, number):
    return f'"S-{guid:016x}"[{number}]'


def set_counter(lab, port, name, value):
    assert "has been set to" in lab.command(f"PerformanceSet {port} PortCounters.{name}={value}")


@contextmanager
def rerouting(lab):
    """Returns once the master has swept after the block, and no port waits to be made active."""
    yield
    lab.master.module("opensm_sweep")
    wait_until(lambda: "Initialize" not in lab.master.tool("iblinkinfo", *lab.master.key_option), 300)


def found_faults(report):
    """Each problem as a Fault. A swap within one host is on the wrong rails, and is a swap all the same."""
    faults = []
    for problem in report["problems"]:
        ends = [cable[end] for cable in problem["cables"] for end in ("end", "planned", "found") if cable[end]]
        sockets = frozenset(Socket(int(end["node_guid"], 16), end["port"]) for end in ends if end["is_switch"])
        faults.append(Fault("swap" if problem["cause"] == "swap" else problem["kind"], sockets))
    return Counter(faults)


class Vandal:
    """No cable gets two faults, and no switch or host loses more than one link."""

    def __init__(self, topology, spared_port, seed):
        self.topology, self.random, self.faults = topology, random.Random(seed), []
        nodes, spared = topology.nodes, topology.sockets()[spared_port].node
        self._links = [
            link if nodes[link.a.node].is_switch else link._replace(a=link.b, b=link.a)
            for link in topology.links
            if not any(end.node == spared or nodes[end.node].is_aggregation_node for end in link[:2])
        ]
        self.random.shuffle(self._links)
        self._weakened = set()

    def slow_down(self, count):
        """The topology to start the lab from. ibsim takes a link's rate only from its net file."""
        slow = {frozenset(self._take("degraded-link")[:2]) for _fault in range(count)}
        speeds = ["1xHDR", "2xHDR", "4xEDR", "4xFDR", "4xSDR"]
        links = [
            link._replace(speed=self.random.choice(speeds)) if frozenset(link[:2]) in slow else link
            for link in self.topology.links
        ]
        return Topology(self.topology.nodes, links, self.topology.names)

    def cut(self, lab):
        lab.command(f"Unlink {self._in_lab(lab, self._take('missing-link', weakens=True).a)}")

    def swap(self, lab):
        first, second = self._take(None, weakens=True), self._take(None, weakens=True)
        self.faults.append(Fault("swap", self._switch_ends(first) | self._switch_ends(second)))
        for link in (first, second):
            lab.command(f"Unlink {self._in_lab(lab, link.a)}")
        for near, far in ((first.a, second.b), (second.a, first.b)):
            printed = lab.command(f"Link {self._in_lab(lab, near)} {self._in_lab(lab, far)}")
            assert "#" not in printed, printed

    def raise_counter(self, lab):
        end, counter = self.random.choice(self._take("link-errors")[:2]), self.random.choice(COUNTERS)
        set_counter(lab, self._in_lab(lab, end), counter.name, self.random.randint(counter.threshold + 1, counter.most))

    def _take(self, kind, weakens=False):
        link = next(link for link in self._links if not weakens or self._weakened.isdisjoint(self._devices(link)))
        self._links.remove(link)
        if weakens:
            self._weakened.update(self._devices(link))
        if kind:
            self.faults.append(Fault(kind, self._switch_ends(link)))
        return link

    def _devices(self, link):
        name = self.topology.names.get(self.topology.nodes[link.b.node].guid_at(link.b.number))
        return {name.host} if name else {link.a.node, link.b.node}

    def _switch_ends(self, link):
        return frozenset(end for end in link[:2] if self.topology.nodes[end.node].is_switch)

    def _in_lab(self, lab, socket):
        node = self.topology.nodes[socket.node]
        if node.is_switch:
            return switch_port(*socket)
        guid = node.guid_at(socket.number)
        name = lab.node_id(f"{guid:#018x}")
        return f'"{name}"[{guid - int(name[2:], 16)}]'
