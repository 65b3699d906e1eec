"""health.html: one self-contained page that draws the fabric by tiers, with its problems marked."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ....module_utils._model.errors import count_of
from ....module_utils._model.tiers import in_natural_order
from ....module_utils._model.topology import Topology
from ..intent.selectors import fold_hosts
from .picture.blocks import Block, by_name, islands
from .picture.devices import Device, Devices, is_as_planned, place_of
from .plan_json import Data

_FOLDER = Path(__file__).with_name("picture")
_MOST_NAMED = 64  # Devices. In a larger fabric each is a dot, until it has a problem or is searched for.
_LONGEST_RANGE = 30
_TIERS = {-1: ("host", "hosts"), 0: ("leaf", "leaves"), 1: ("spine", "spines"), 2: ("core", "cores")}


def health_page(data: Data, topology: Topology) -> str:
    """The page for health.json's data. `topology` has what was seen, and what is planned and absent."""
    problems = data["problems"]
    devices = Devices(topology, problems)
    everyone, parts = list(devices), islands(topology, devices)
    drawn = {device for part in parts for block in part for device in _devices_in(block)}
    marks: dict[Device, list[int]] = {}
    for number, problem in enumerate(problems, 1):
        for device in devices.culprits(problem):
            marks.setdefault(device, []).append(number)

    script = (_FOLDER / "page.js").read_text("utf-8")
    environment = Environment(
        loader=FileSystemLoader(_FOLDER), autoescape=True, trim_blocks=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html.j2").render(
        data=data,
        parts=parts,
        loose=by_name(device for device in everyone if device not in drawn and device.nodes),
        planned_only=by_name(device for device in everyone if not device.nodes),
        marks=marks,
        waived={number for number, problem in enumerate(problems, 1) if problem["waived"]},
        is_small=len(everyone) <= _MOST_NAMED,
        count_of=count_of,
        heading=_heading,
        names=_names,
        place_of=place_of,
        is_as_planned=is_as_planned,
        device_at=devices.at,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        for_script={
            "devices": [_for_script(device) for device in everyone],
            "problems": [
                {
                    "waived": problem["waived"],
                    "devices": [device.index for device in devices.culprits(problem)],
                    "lines": _lines(problem, devices),
                }
                for problem in problems
            ],
        },
    )


def _devices_in(block: Block) -> list[Device]:
    return [*block.members, *(device for lower in block.below for device in _devices_in(lower))]


def _heading(block: Block) -> str:
    one, many = _TIERS.get(block.tier, (f"switch of tier {block.tier + 1}", f"switches of tier {block.tier + 1}"))
    return one if len(block.members) == 1 else f"{len(block.members):,} {many}"


def _names(block: Block) -> str:
    """The members as a range, or the first and the last where that would be long."""
    names = [device.name for device in block.members]
    ranges = ", ".join(fold_hosts(names))
    return ranges if len(ranges) <= _LONGEST_RANGE or len(names) == 1 else f"{names[0]} … {names[-1]}"


def _for_script(device: Device) -> dict[str, Any]:
    chips = f"{len(device.nodes)} chips" if device.is_switch and len(device.nodes) > 1 else ""
    return {
        "name": device.name,
        "about": ", ".join(filter(None, ("switch" if device.is_switch else "host", chips, device.place))),
        "guids": sorted(device.guids),
        "problems": device.problems,
        "ports": sorted(device.ports, key=lambda port: in_natural_order(port.label)),
    }


def _lines(problem: Data, devices: Devices) -> Sequence[tuple[int, int, str]]:
    """The two devices and the style of each line that draws the problem."""
    lines = set()
    for cable in problem["cables"]:
        is_planned = is_as_planned(cable) or bool(cable["errors"])
        styles = {"found": "poor"} if is_planned else {"planned": "absent", "found": "wrong"}
        for key, style in styles.items():
            if cable[key]:
                a, b = sorted((devices.at(cable["end"]).index, devices.at(cable[key]).index))
                lines.add((a, b, style))
    return sorted(lines)
