"""Reads what ibnetdiscover prints, with or without -p, as people save it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._model import limits
from .._model.errors import FabricError, located
from .._model.topology import ADAPTER, MOST_PORTS, ROUTER, SWITCH, Link, Node, Socket, Topology
from .._model.values import format_guid
from .terminal_log import screen_lines

_KINDS = {"S": SWITCH, "H": ADAPTER, "R": ROUTER, "SW": SWITCH, "CA": ADAPTER, "RT": ROUTER}

_ID = r'"(?P<kind>[SHR])-(?P<guid>[0-9a-fA-F]{1,16})"'
_DESCRIPTION = r'(?:[^"]*"(?P<description>.*)")?'
_NODE = re.compile(rf"(?:Switch|Ca|Hca|Rt)\s*(?P<ports>\d{{1,3}})\s*{_ID}{_DESCRIPTION}")
_PORT = r"\[(?P<{0}number>\d{{1,3}})\](?:\[ext \d+\])?\s*(?:\((?P<{0}port>[0-9a-fA-F]{{1,16}})\))?"
_CABLE = re.compile(rf"{_PORT.format('')}\s*{_ID}{_PORT.format('far_')}{_DESCRIPTION}(?P<rest>.*)")
_SPEED = re.compile(r"\b\d{1,2}x[A-Z]DR(10)?\b")
_END = r"(SW|CA|RT)\s+\d+\s+(\d{1,3})\s+0x([0-9a-fA-F]{16})"
_PORT_ROW = re.compile(rf"{_END}\s+(\S+)\s+(\S+)\s+-\s+{_END}\s+\(\s*'(.*)'\s+-\s+'(.*)'\s*\)")
_CUT_PORT_ROW = rf"""{_END}(?!\s+\S+\s+\S+\s+[\w'"])"""  # A port without a cable has a name after its speed.
_STARTS_LIKE_DATA = re.compile(rf'(Switch|Ca|Hca|Rt)(\s+\d+\s|\s*\d+\s*")|\[\d+\](\(|\[ext|\s*")|{_CUT_PORT_ROW}')
_MAY_BE_DATA = re.compile(r"\s*(\[\d+\]|(Switch|Ca|Hca|Rt|SW|CA|RT)\s*\d)")
_WHOLE_LINE = re.compile(
    r"""\s*(\[.*\dx[A-Z]DR(10)?|Switch.*lmc \d+|(Ca|Hca|Rt).*#\s*".*"|(SW|CA|RT).*' - '.*' \)|(SW|CA|RT)[^(]*'.*')\s*"""
)
# As pdsh, `cat -n` or a mail's quoting leave a switch's cable.
_PREFIXED = re.compile(r'(?m)^ {0,8}([^\s\[\x1b][^\n\[]{0,60})\[\d+\]\s*"[SHR]-[0-9a-f]{16}"\[\d+\].*DR(?:10)?\r?$')
_LONGEST_DATA = 4000  # The patterns take the square of a line's length.
_MOST_ROWS = 4  # That one line takes on a screen.


def parse_dump(text: str) -> Topology:
    """The dump's topology. Prompts and other stray lines are passed over, but a damaged node or cable is an error."""
    limits.LINES.check(limits.lines_in(text))
    builder = _Builder()
    node = None
    for number, raw_line in _unwrapped(screen_lines(text, _MAY_BE_DATA.match)):
        line = raw_line.strip()
        try:
            if match := _NODE.match(line):
                node = builder.node(match["kind"], match["guid"], match["description"], int(match["ports"]))
                node.description = match["description"] or node.description
                builder.described.add(node.guid)
            elif node and (match := _CABLE.match(line)):
                far = builder.node(match["kind"], match["guid"], match["description"])
                speed = _SPEED.search(match["rest"])
                builder.cable(
                    builder.socket(node, match["number"], match["port"]),
                    builder.socket(far, match["far_number"], match["far_port"]),
                    speed[0] if speed else "",
                )
            elif match := _PORT_ROW.match(line):
                kind, port, guid, width, rate, far_kind, far_port, far_guid, name, far_name = match.groups()
                builder.cable(
                    builder.socket(builder.node(kind, guid, name), port, guid),
                    builder.socket(builder.node(far_kind, far_guid, far_name), far_port, far_guid),
                    width + rate if _SPEED.fullmatch(width + rate) else "",
                )
            elif _STARTS_LIKE_DATA.match(line):
                raise FabricError(f"{line[:70]!r} is cut short or damaged. Save the output of ibnetdiscover again.")
        except FabricError:
            with located(f"line {number}"):
                raise
    if not builder.has_cables and (prefixed := _PREFIXED.search(text)):
        raise FabricError(
            f"its lines start with text such as {prefixed[1].strip()!r}, which ibnetdiscover did not print. Take that "
            "off, or save the output with ibnetdiscover > FILE."
        )
    return builder.finished()


def _unwrapped(rows: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """The lines that may be data, with those joined again that a pager or a terminal has broken at its edge."""
    starts = [index for index, (_number, row) in enumerate(rows) if _MAY_BE_DATA.match(row)]
    width = None
    for start, following in zip(starts, [*starts[1:], len(rows)]):
        number, line = rows[start]
        if len(line.strip()) > _LONGEST_DATA:
            raise FabricError(
                f"line {number} is too long for a node or a cable. Save the output of ibnetdiscover again."
            )
        if following > start + 1 and not _WHOLE_LINE.fullmatch(line):
            parts = [row for _number, row in rows[start : min(following, start + _MOST_ROWS)]]
            count = next((n for n in range(2, len(parts) + 1) if _WHOLE_LINE.fullmatch("".join(parts[:n]))), 0)
            if count and all(parts[:count]):
                width = width or max(len(rows[index][1].expandtabs()) for index in starts)
                if any(len(part.expandtabs()) != width for part in parts[: count - 1]):  # It may have lost a space.
                    raise FabricError(f"line {number} is broken in two. Save the output with ibnetdiscover > FILE.")
                line = "".join(parts[:count])
        yield number, line


class _Builder:
    def __init__(self) -> None:
        self._topology = Topology()
        self.described: set[int] = set()  # Nodes with a record of their own. The -p format has none.
        self._far_ends: dict[Socket, Socket] = {}
        self._owners: dict[int, int] = {}  # By port GUID, its node.

    @property
    def has_cables(self) -> bool:
        return bool(self._topology.links)

    def node(self, kind: str, guid_digits: str, description: str | None, port_count: int = 1) -> Node:
        guid = int(guid_digits, 16)
        node = self._topology.nodes.get(guid)
        if not node:
            node = self._topology.nodes[guid] = Node(guid, _KINDS[kind], description or "", 1)
            limits.TOPOLOGY_NODES.check(len(self._topology.nodes))
            if not guid:
                raise FabricError("a node has the GUID 0. Give it one, or take it out of the dump.")
            if node.kind == SWITCH:
                self._add_port(node, 0, guid)
        if node.kind != _KINDS[kind]:
            raise FabricError(f"the GUID {guid:#x} belongs to a {node.kind} and to a {_KINDS[kind]}.")
        node.port_count = max(node.port_count, min(port_count, MOST_PORTS))
        return node

    def socket(self, node: Node, number_digits: str, port_guid: str | None) -> Socket:
        number = int(number_digits)
        if not 1 <= number <= MOST_PORTS:
            raise FabricError(f"a cable cannot plug into port {number}.")
        node.port_count = max(node.port_count, number)
        if node.kind != SWITCH and port_guid:
            self._add_port(node, number, int(port_guid, 16))
        return Socket(node.guid, number)

    def _add_port(self, node: Node, number: int, guid: int) -> None:
        """Record the port's GUID. One that is in doubt is refused, as it could admit the wrong host to a partition."""
        if not guid or node.guid_at(number) not in (None, guid):
            raise FabricError(f"port {number} of {node.guid:#x} has no GUID, or two. Does the file hold two dumps?")
        if self._owners.setdefault(guid, node.guid) != node.guid:
            raise FabricError(f"two ports have the GUID {format_guid(guid)}. Give one of them another.")
        node.add_port(number, guid)

    def cable(self, a: Socket, b: Socket, speed: str) -> None:
        if self._far_ends.get(a) == b:  # A dump lists each cable from both ends.
            return
        for near, far in ((a, b), (b, a)):
            if self._far_ends.setdefault(near, far) != far:
                raise FabricError(
                    f"port {near.number} of {near.node:#x} has two different cables. Does the file hold two dumps?"
                )
        self._topology.links.append(Link(a, b, speed))

    def finished(self) -> Topology:
        if not self.has_cables:
            raise FabricError("there is no cable in it. Save the whole output of ibnetdiscover, as UTF-8 or ASCII.")
        if self.described and (missing := self._topology.nodes.keys() - self.described):
            raise FabricError(
                f"it is cut short: cables lead to {len(missing)} nodes that it does not list, such as "
                f"{min(missing):#x}. Save the whole output of ibnetdiscover."
            )
        for socket in self._far_ends:
            node = self._topology.nodes[socket.node]
            if node.kind != SWITCH and not node.guid_at(socket.number):
                raise FabricError(
                    f"port {socket.number} of {node.guid:#x} has no port GUID. Use a newer ibnetdiscover."
                )
        return self._topology
