"""A plan as headings and sentences, which the terminal, Markdown and HTML all show."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping

from ....module_utils._contract.change import RESTART, Area, Stage
from ....module_utils._contract.host_plan import UNKNOWN
from ....module_utils._model.errors import count_of, first_few
from ..intent.selectors import fold_hosts
from ..plan.building import tables_that_change
from .holds import hold_sentences
from .plan_json import Data
from .wording import Item, partition_sentences, shortened

MARKS = {"gain": "+", "loss": "-", "change": "~", "good": " ", "warning": "!", "error": "!"}
_TONES = {
    Area.RESTART: "warning",
    Area.RESET: "warning",
    Area.LIVE_LINKS: "warning",
    Area.DRAIN: "loss",
    Area.PUT_BACK: "gain",
}
_SHOWN_BY_ITEM = {Area.COMMANDS: "{}", Area.REQUESTS: "{}", Area.QOS: "The QoS policy {}"}


def headline(plan: Data) -> str:
    others = plan["review"]["other_changes"] if "review" in plan else 0
    return _main_headline(plan) + (f" {count_of(others, 'other change').capitalize()}." if others else "")


def _main_headline(plan: Data) -> str:
    ports, made = plan["ports"], [change for change in plan["changes"] if not change["left_out"]]
    if not plan["has_baseline"]:
        return f"Checked {count_of(ports['total'], 'port')}, without a baseline to compare with."
    if "review" in plan:
        tables = tables_that_change(ports["changed"], ports["total"])
        return f"{tables.capitalize()}." if ports["changed"] else "No port's table changes."
    if not plan["changed"]:
        if plan["tables_to_mend"]:
            return f"No file changes, but apply will sweep: the tables of {first_few(plan['tables_to_mend'])} differ."
        return "No file changes, but apply will sweep." if made else "No changes."
    tables = tables_that_change(ports["changed"], ports["total"]) if ports["changed"] else "no port's table changes"
    rebooting = [change["host"] for change in made if change["area"] == Area.RESET]
    if all(manager["state"] == UNKNOWN for manager in plan["managers"]):
        restart = "Options were not compared."
    elif any(manager.get("restart_reasons") for manager in plan["managers"]):
        restart = "A restart is needed."
    elif RESTART in plan["consent_needed"]:
        restart = "A standby stops and starts again."
    elif rebooting:
        restart = "OpenSM needs no restart."
    else:
        restart = "No restart."
    if rebooting:
        verb = "reboots" if len(rebooting) == 1 else "reboot"
        restart = f"{first_few(fold_hosts(rebooting))} {verb}. {restart}"
    return f"{tables.capitalize()}. {restart}"


def outline(plan: Data, width: int) -> dict[str, list[Item]]:
    """The items under each heading. Lists of hosts are shortened to about `width` characters."""
    states = {manager["name"]: manager["state"] for manager in plan["managers"]}
    read = {name for name, state in states.items() if state != UNKNOWN}
    switches = {switch["name"] for switch in plan["switches"]}
    sections = {
        "Rules": [_rule(rule) for rule in sorted(plan["rules"], key=lambda rule: rule["holds"])],
        "Findings": [
            _finding(each) for each in sorted(plan["findings"], key=lambda each: each["severity"]) if not each["waived"]
        ],
        "Refused": [Item("error", refusal) for refusal in plan["refusals"]],
        "Quarantine": list(hold_sentences(plan, width)),
        "Partitions": [item for change in plan["partitions"] for item in partition_sentences(change, width)],
        "Tables that differ already": list(_tables_to_mend(plan, width)),
        "Partitions on standbys": _by_hosts(_own_partitions(plan, width), {}, width),
        "Reach": list(_reach(plan["reach"], width)),
        "Subnet managers": _by_hosts([*_changes(plan, read - switches), *_left_as_is(plan)], states, width),
        "Switches": _by_hosts(_changes(plan, switches), {}, width),
        "Observers": _by_hosts(
            _changes(plan, {each["host"] for each in plan["changes"]} - states.keys() - switches), {}, width
        ),
        **{
            title: [Item(**item) for item in items]
            for title, items in plan.get("review", {}).get("sections", {}).items()
        },
        "Consent": [],
    }
    if quarantine := plan["quarantine"]:
        left = shortened(quarantine["still_reach"], width) or "nobody"
        text = f"{shortened(quarantine['ports'], width)} can still reach {left}"
        if any(hold["links_down"] for hold in plan["held"] or ()):
            text += ", over any link that is not disabled"
        sections["Quarantine"].append(Item("loss", text))
    if plan["consent_missing"]:
        sections["Consent"].append(Item("warning", f"apply needs -e fabric_allow={','.join(plan['consent_missing'])}"))
    return {title: items for title, items in sections.items() if items}


def _rule(rule: Data) -> Item:
    if rule["holds"]:
        return Item("good", f"{rule['name']}: holds")
    return Item("error", f"{rule['name']}: BROKEN. {rule['violation']}")


def _finding(finding: Data) -> Item:
    name = f"{finding['id']}:{finding['subject']}" if finding["subject"] else finding["id"]
    return Item(finding["severity"], f"{name} ({finding['severity']}): {finding['message']}")


def _reach(reach: Data, width: int) -> Iterator[Item]:
    for way, tone, verb in (("gained", "gain", "now"), ("lost", "loss", "no longer")):
        for each in reach[way]:
            others = "each other" if each["ports"] == each["with"] else shortened(each["with"], width)
            yield Item(tone, f"{shortened(each['ports'], width)} can {verb} talk to {others}")


def _tables_to_mend(plan: Data, width: int) -> Iterator[Item]:
    if plan["changed"] and plan["tables_to_mend"]:  # Otherwise the headline has them.
        yield Item("change", f"The next sweep mends {shortened(plan['tables_to_mend'], width)}")


def _own_partitions(plan: Data, width: int) -> Iterator[tuple[str, Item]]:
    for manager in plan["managers"]:
        for change in manager.get("partitions", ()):
            yield from ((manager["name"], item) for item in partition_sentences(change, width))


def _changes(plan: Data, hosts: Collection[str]) -> Iterator[tuple[str, Item]]:
    spelled_out = {change["host"] for change in plan["changes"] if change["area"] in (Area.COMMANDS, Area.REQUESTS)}
    for change in plan["changes"]:
        name, area = change["host"], Area(change["area"])
        if name not in hosts or change["left_out"] or (area == Area.PARTITIONS and name in spelled_out):
            continue
        if area in _SHOWN_BY_ITEM:
            texts = [_SHOWN_BY_ITEM[area].format(item) for item in change["items"]]
        else:
            texts = [change["summary"].removesuffix(".")]
        yield from ((name, Item(_TONES.get(area, "change"), text)) for text in texts)


def _left_as_is(plan: Data) -> Iterator[tuple[str, Item]]:
    restarts = {each["host"]: not each["left_out"] for each in plan["changes"] if each["area"] == Area.RESTART}
    restarts.update({each["host"]: True for each in plan["changes"] if each["stage"] == Stage.STOP.value})
    for manager in plan["managers"]:
        name = manager["name"]
        if manager["state"] == "unreachable":
            yield name, Item("warning", "keeps its old files")
        elif manager["restart_reasons"] and not restarts.get(name):
            text = f"A restart stays pending, for {', '.join(manager['restart_reasons'])}"
            if name in restarts:
                text += f". To make it now, add -e fabric_allow={RESTART}"
            yield name, Item("warning", text)


def _by_hosts(items: Iterable[tuple[str, Item]], states: Mapping[str, str], width: int) -> list[Item]:
    """Each item after its host's name. Hosts whose items are all the same share them, as a range."""
    by_host: dict[str, list[Item]] = {}
    for name, item in items:
        by_host.setdefault(name, []).append(item)
    alike: dict[tuple[str, tuple[Item, ...]], list[str]] = {}
    for name, own in by_host.items():
        alike.setdefault((states.get(name, UNKNOWN), tuple(own)), []).append(name)
    lines = []
    for (state, shared), names in alike.items():
        who = shortened(fold_hosts(names), width)
        if state != UNKNOWN:
            who += f" ({state})"
        lines += [Item(item.tone, f"{who}: {item.text}") for item in shared]
    return lines
