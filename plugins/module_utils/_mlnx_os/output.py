"""Reads what `show` commands print. Output that does not fit is an error, never an empty result."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from .._model.errors import FabricError
from .._model.values import parse_guid

PortName = tuple[int, ...]
COLON_GUID = r"(?:[0-9A-Fa-f]{2}:){7}[0-9A-Fa-f]{2}"


class Chassis(NamedTuple):
    model: str
    serial: str


@dataclass(frozen=True)
class Interface:
    """An unsplit port, or half of a split one."""

    name: PortName
    logical_state: str
    physical_state: str
    speed: str | None = None
    width: str | None = None
    description: str | None = None

    @property
    def is_live(self) -> bool:
        """Whether it has a link, even one without a subnet manager."""
        return self.logical_state.lower() != "down" or self.physical_state.lower() == "linkup"

    @property
    def is_shut_down(self) -> bool:
        return self.physical_state.lower() == "disabled"


def format_port(name: PortName) -> str:
    return "/".join(map(str, name))


def not_understood(command: str, text: str) -> FabricError:
    return FabricError(
        f"the output of `{command}` is not understood: {text.strip()[:200]!r}. This release of MLNX-OS may print it "
        "differently. Please report it, with the output of `show version`."
    )


def labelled(text: str) -> dict[str, str]:
    """The values of lines like `Split Ready : yes`, by their label in lower case. The first of a label counts."""
    rows = [line.partition(":") for line in reversed(text.splitlines())]
    return {label.strip().lower(): value.strip() for label, colon, value in rows if colon}


def read_version(text: str) -> str:
    if version := labelled(text).get("product release"):
        return version
    raise not_understood("show version", text)


def read_chassis(text: str) -> Chassis:
    if row := re.search(r"(?m)^[ \t]*CHASSIS[ \t]+(\S+)[ \t]*(\S*)", text):
        return Chassis(*row.groups())
    raise not_understood("show inventory", text)


def read_profile(text: str) -> tuple[str, bool]:
    """The profile's name, and whether it is split-ready. A doubtful word must not lead to a reset."""
    fields = labelled(text)
    if "profile" not in fields or fields.get("split ready", "no") not in ("yes", "no"):
        raise not_understood("show system profile", text)
    return fields["profile"], fields.get("split ready") == "yes"


def read_interfaces(text: str) -> list[Interface]:
    pieces = re.split(r"(?m)^IB([0-9]{1,4}(?:/[0-9]{1,4})+) state:[ \t]*$", text)
    interfaces = []
    for name, block in zip(pieces[1::2], pieces[2::2]):
        fields = {label: value for label, value in labelled(block).items() if value not in ("", "-")}
        if "logical port state" not in fields or "physical port state" not in fields:
            raise not_understood("show interfaces ib", f"IB{name} state:{block}")
        states = fields["logical port state"], fields["physical port state"]
        details = map(fields.get, ("speed", "width", "description"))
        interfaces.append(Interface(tuple(map(int, name.split("/"))), *states, *details))
    if not interfaces:
        raise not_understood("show interfaces ib", text)
    return interfaces


def read_own_ports(text: str) -> frozenset[int]:
    """The GUID of each of the switch's chips, which is that of its port 0."""
    if guids := re.findall(rf"(?m)^(?!\s*SYSTEM\b).*\sinfiniband-default\s+({COLON_GUID})\s*$", text):
        return frozenset(map(parse_guid, guids))
    raise not_understood("show guids", text)


def read_has_unsaved_changes(text: str) -> bool:
    answer = labelled(text).get("unsaved changes")
    if answer not in ("yes", "no"):
        raise not_understood("show configuration files", text)
    return answer == "yes"


def is_whole_configuration(text: str) -> bool:
    """Whether the listing is complete. One that turns prefix modes off at its start turns them on at its end."""
    commands = [line.strip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    closing = "cli default prefix-modes enable"
    if "##" not in text or not commands:
        return False
    return f"no {closing}" not in commands or closing in commands
