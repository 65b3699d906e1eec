"""A plan as headings and sentences, which the terminal, Markdown and HTML all show."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...module_utils._model.errors import first_few
from .inventory import OPENSM

Data = Mapping[str, Any]


class Item(NamedTuple):
    tone: str  # gain, loss, change, good, warning or error
    text: str


def headline(plan: Data) -> str:
    if not plan["has_baseline"]:
        return f"Checked {plan['ports']['total']} ports, without a baseline to compare with."
    if not plan["changed"]:
        drifted = first_few(plan["tables_to_mend"])
        return f"No file changes, but apply will sweep: the tables of {drifted} differ." if drifted else "No changes."
    restart = "A restart is needed." if any(each.get("restart_reasons") for each in plan["managers"]) else "No restart."
    restart = restart if any(each["state"] != "unknown" for each in plan["managers"]) else "Options were not compared."
    return f"The tables of {plan['ports']['changed']} of {plan['ports']['total']} ports change. {restart}"


def outline(plan: Data, width: int) -> dict[str, list[Item]]:
    """Lists of hosts are cut after about `width` characters."""

    def names(selectors: Sequence[str]) -> str:
        text = ", ".join(selectors)
        return text if len(text) <= width else text[:width].rpartition(",")[0] + ", ..."

    def reach(tone: str, verb: str, statements: Sequence[Data]) -> Iterator[Item]:
        for each in statements:
            others = "each other" if each["ports"] == each["with"] else names(each["with"])
            yield Item(tone, f"{names(each['ports'])} can {verb} talk to {others}")

    quarantine = plan["quarantine"]
    consent = ",".join(plan["consent_needed"])
    sections = {
        "Rules": [
            Item("good", f"{rule['name']}: holds")
            if rule["holds"]
            else Item("error", f"{rule['name']}: BROKEN. {rule['violation']}")
            for rule in sorted(plan["rules"], key=lambda rule: rule["holds"])
        ],
        "Findings": [
            Item(
                each["severity"],
                f"{each['id']}{':' * bool(each['subject'])}{each['subject']} ({each['severity']}): {each['message']}",
            )
            for each in sorted(plan["findings"], key=lambda finding: finding["severity"])
            if not each["waived"]
        ],
        "Quarantine": [
            Item("loss", f"{names(quarantine['ports'])} can still reach {names(quarantine['still_reach']) or 'nobody'}")
        ]
        if quarantine
        else [],
        "Partitions": [
            Item(tone, f"{change['name']} ({change['pkey']}): {text}")
            for change in plan["partitions"]
            for tone, text in _partition(change, names)
        ],
        "Reach": [*reach("gain", "now", plan["reach"]["gained"]), *reach("loss", "no longer", plan["reach"]["lost"])],
        "Subnet managers": [item for manager in plan["managers"] for item in _manager(manager)],
        "Switches": [item for switch in plan["switches"] for item in _switch(switch)],
        "Consent": [Item("warning", f"apply needs -e fabric_allow={consent}")] * bool(consent),
    }
    return {title: items for title, items in sections.items() if items}


def _partition(change: Data, names: Callable[[Sequence[str]], str]) -> Iterator[Item]:
    if change["action"] == "remove":
        yield Item("loss", "removed")
    elif not change["members"] and not change["settings"]:
        yield Item(
            "change", "created, with no port" if change["action"] == "add" else "rewritten, and no port joins or leaves"
        )
    for move in change["members"]:
        ports = names(move["ports"])
        if move["before"] and move["after"]:
            yield Item("change", f"{ports} from {move['before']} to {move['after']}")
        else:
            yield Item("gain", f"{ports} join as {move['after']}") if move["after"] else Item("loss", f"{ports} leave")
    for setting in change["settings"]:
        yield Item("change", f"{setting['name']} from {setting['before']} to {setting['after']}")


def _manager(manager: Data) -> Iterator[Item]:
    who = manager["name"] + f" ({manager['state']})" * (manager["state"] != "unknown")
    if manager["state"] == "unreachable":
        yield Item("warning", f"{who}: keeps its old files")
        return
    if manager["writes_partitions"] and manager["state"] != "unknown" and manager["kind"] == OPENSM:
        yield Item("change", f"{who}: partitions.conf is written")
    yield from (Item("change", f"{who}: {request}") for request in manager["requests"])
    for option in manager["options"]:
        yield Item("change", f"{who}: {option['name']} from {option['before']} to {option['after']}")
    yield from (Item("change", f"{who}: QoS: {change}") for change in manager["qos"])
    if manager["drains"]:
        yield Item("loss", f"{who}: routes around {first_few(manager['drains'])}")
    if manager["puts_back"]:
        yield Item("gain", f"{who}: puts {first_few(manager['puts_back'])} back in routing")
    if manager["restart_reasons"]:
        yield Item("warning", f"{who}: needs a restart, for {', '.join(manager['restart_reasons'])}")


def _switch(switch: Data) -> Iterator[Item]:
    name = switch["name"]
    if switch["needs_reset"]:
        yield Item("warning", f"{name}: reboots, loses its configuration and renumbers its ports")
    if switch["links_to_drop"]:
        yield Item("warning", f"{name}: the live links on {first_few(switch['links_to_drop'])} go down")
    yield from (Item("change", f"{name}: {command}") for command in switch["commands"])
