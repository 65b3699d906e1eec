"""Which switches split ports, what they call them, and the commands for it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._model.errors import FabricError, first_few
from .output import Interface, PortName, format_port, not_understood

_NAME = r"(?:ib ?)?([0-9]{1,4}(?:/[0-9]{1,4})*)"


@dataclass(frozen=True)
class Family:
    chip: str
    part_number: str
    name_length: int  # Of an unsplit port. So 1/3/1 is half a port on one switch, and a whole one on another.
    split: str
    unsplit: str


_QUANTUM = ("interface ib {} module-type qsfp-split-2 force", "interface ib {}/1 module-type qsfp force")
_QUANTUM_2 = ("interface ib {} port-type split-2 force", "no interface ib {}/1 port-type force")
_FAMILIES = (
    Family("Quantum", r"M?QM87", 2, *_QUANTUM),
    Family("Quantum", r"M?CS85", 3, *_QUANTUM),
    Family("Quantum-2", r"M?QM97", 3, *_QUANTUM_2),
)


@dataclass(frozen=True)
class Port:
    name: PortName
    interfaces: Sequence[Interface]

    @property
    def is_split(self) -> bool:
        return self.interfaces[0].name != self.name

    @property
    def is_shut_down(self) -> bool:
        return all(interface.is_shut_down for interface in self.interfaces)

    def interface_names(self, split: bool) -> list[str]:
        name = format_port(self.name)
        return [f"{name}/1", f"{name}/2"] if split else [name]

    def describe(self) -> dict[str, Any]:
        interfaces = [{**vars(interface), "name": format_port(interface.name)} for interface in self.interfaces]
        return {"name": format_port(self.name), "split": self.is_split, "interfaces": interfaces}


def family_of(model: str) -> Family | None:
    return next((family for family in _FAMILIES if re.match(family.part_number, model)), None)


def require_family(model: str) -> Family:
    if family := family_of(model):
        return family
    raise FabricError(
        f"this switch is a {model}. Ports split only on Quantum (QM8700, CS8500) and Quantum-2 (QM9700) switches."
    )


def group_ports(interfaces: Iterable[Interface], family: Family | None) -> dict[PortName, Port]:
    grouped: dict[PortName, list[Interface]] = {}
    for interface in sorted(interfaces, key=lambda interface: interface.name):
        if family and len(interface.name) - family.name_length not in (0, 1):
            raise not_understood("show interfaces ib", f"IB{format_port(interface.name)} on a {family.chip} switch")
        name = interface.name[: family.name_length] if family else interface.name
        grouped.setdefault(name, []).append(interface)
    return {name: Port(name, members) for name, members in grouped.items()}


def select_ports(selectors: Iterable[object], ports: Mapping[PortName, Port]) -> list[PortName]:
    """The switch's ports that are named: singly, as `all`, or between the ends of 1/1-1/40 or 1/1-40."""
    chosen: set[PortName] = set()
    for item in (part.strip() for selector in selectors for part in str(selector).split(",")):
        if item.lower() == "all":
            chosen.update(ports)
        elif item:
            first, last = _read_range(item, ports)
            chosen.update(name for name in ports if first <= name <= last)
    return sorted(chosen)


def _read_range(item: str, ports: Mapping[PortName, Port]) -> tuple[PortName, PortName]:
    match = re.fullmatch(rf"{_NAME}(?: *[-\u2013] *{_NAME})?", item.lower())
    whole_range = f"{format_port(min(ports))}-{format_port(max(ports))}"
    if not match:
        raise FabricError(f"{item[:60]!r} is not a port or a range. This switch has {whole_range}.")
    first, last = (tuple(map(int, end.split("/"))) for end in (match[1], match[2] or match[1]))
    if len(last) == 1:
        last = first[:-1] + last
    for end in (first, last):
        if end[:-1] in ports:
            raise FabricError(f"{format_port(end)} is half of a port on this switch. Name {format_port(end[:-1])}.")
        if end not in ports:
            raise FabricError(f"this switch has no port {format_port(end)}. It has {whole_range}.")
    if first > last:
        raise FabricError(f"the range {item!r} runs backwards.")
    return first, last


def wanted_splits(
    split: Iterable[object], unsplit: Iterable[object], ports: Mapping[PortName, Port]
) -> dict[PortName, bool]:
    to_split, to_unsplit = select_ports(split, ports), select_ports(unsplit, ports)
    if both := sorted(set(to_split).intersection(to_unsplit)):
        raise FabricError(f"{first_few(map(format_port, both))} cannot be both split and unsplit. List each port once.")
    return {**dict.fromkeys(to_unsplit, False), **dict.fromkeys(to_split, True)}


def split_command(family: Family, name: PortName, split: bool) -> str:
    return (family.split if split else family.unsplit).format(format_port(name))


def admin_command(interface: str, shut_down: bool) -> str:
    return f"interface ib {interface} {'shutdown' if shut_down else 'no shutdown'}"
