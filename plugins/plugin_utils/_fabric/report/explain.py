"""The text that `explain` prints, made from explain.json alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ....module_utils._model.errors import first_few
from ....module_utils._model.members import FULL, LIMITED
from ....module_utils._model.values import DEFAULT_PKEY, format_pkey, printable
from ..explain.view import PARTITION
from ..intent.selectors import fold_hosts
from .plan_json import Data
from .wording import shortened

MOST_GROUPS = 8
MOST_PORTS = 20  # More are shown in ranges, without their switch ports.
_WIDTH = 60
_VERBS = {True: "can talk to", False: "cannot talk to", None: "may or may not reach"}


def explain_text(report: Data) -> str:
    lines = [_headline(report)]
    if report["reader"]:
        lines += [_master(report), *_ports(report["ports"])]
    if report["to"]:
        lines += _limited([list(_group(group)) for group in report["groups"]], "groups of ports")
        lines += _change(report["change"]) if report["change"] else []
    else:
        # A limited default member reaches only the managers.
        default = format_pkey(DEFAULT_PKEY)
        keys = [key for port in report["ports"] for key in port["keys"] or ()]
        is_useful = any(key["pkey"] == default and key["membership"] == FULL for key in keys)
        useful = [each for each in report["settings"] if is_useful or each["pkey"] != default]
        lines += _limited([[_settings_title(each), *_settings(each, "  ")] for each in useful], "sets of settings")
    return "\n".join(map(printable, lines))


def _headline(report: Data) -> str:
    these, those = _names(report["from"]), _names(report["to"])
    if not report["to"]:
        return f"Cannot tell all that {these} has: {report['doubt']}." if report["doubt"] else f"What {these} has:"
    if report["doubt"]:
        return f"Cannot tell whether {these} can talk to {those}: {report['doubt']}."
    if report["can_talk"]:
        return f"Yes: {these} can talk to {those}."
    counts = report["host_pairs"]
    total = sum(counts.values())
    share = f" in {counts['cannot_talk']:,} of {total:,} pairs of hosts" if counts["cannot_talk"] < total else ""
    return f"No: {these} cannot talk to {those}{share}. Cause: {report['cause']}."


def _master(report: Data) -> str:
    names = [master["name"] for master in report["masters"]]
    if len(names) > 1:
        return f"Master: {' and '.join(names)} each claim to be. Read from {report['reader']}."
    return f"Master: {names[0] if names else report['master_problem']}. Read from {report['reader']}."


def _ports(ports: Sequence[Data]) -> Iterator[str]:
    if len(ports) <= MOST_PORTS:
        yield "Links:"
        yield from (f"  {_link(port)}" for port in ports)
    else:
        troubled = [port for port in ports if port["problem"]]
        yield f"Links: {len(ports) - len(troubled):,} of {len(ports):,} are active."
        yield from _limited([[f"  {_link(port)}"] for port in troubled], "links")
    yield from _section("Keys, by slot:", ((port, _keys(port["keys"])) for port in ports if port["keys"] is not None))
    yield from _section("In quarantine:", ((port, port["quarantine"]) for port in ports if port["quarantine"]))
    yield from _section("Differs from git:", ((port, each) for port in ports for each in port["differences"]))


def _link(port: Data) -> str:
    if port["problem"]:
        return f"{port['problem']}."
    facts = [*port["switch_ports"], port["speed"], f"LID {port['lid']}", port["guid"]]
    return f"{port['name']}: {', '.join(filter(None, facts))}"


def _keys(keys: Sequence[Data]) -> str:
    return ", ".join(f"[{key['slot']}] {_label(key)} {key['membership']}" for key in keys) or "none"


def _section(title: str, facts: Iterable[tuple[Data, str]]) -> list[str]:
    """A line for each fact, with the ports that it is true of."""
    by_fact: dict[str, list[str]] = {}
    for port, fact in facts:
        by_fact.setdefault(fact, []).append(port["name"])
    lines = [[f"  {_names(_folded(names))}: {fact}"] for fact, names in by_fact.items()]
    return [title, *_limited(lines, "lines")] if lines else []


def _folded(names: Sequence[str]) -> list[str]:
    """As gpu[01-04]:mlx5_[0-7]. A port without a name stays a GUID."""
    return [*fold_hosts(name for name in names if ":" in name), *(name for name in names if ":" not in name)]


def _group(group: Data) -> Iterator[str]:
    title = f"{_names(group['from'])} {_VERBS[group['can_talk']]} {_names(group['to'])}"
    yield f"{title}: {group['reason']}." if group["reason"] else f"{title}:"
    if not group["decides"]:
        return
    if group["keys"]:
        yield f"  Shared keys: {'; '.join(map(_shared_key, group['keys']))}."
    yield from _by_git(group)
    if group["route"]:
        yield from _route(group["route"], group["pairs"])
    if group["ipoib_problem"]:
        where = "" if group["ipoib"] is False else " on their first key"
        yield f"  IPoIB will not work{where}: {group['ipoib_problem']}."
    elif group["can_talk"] and group["ipoib"] is None:
        yield "  Whether IPoIB works is not known: the master's host was not read, and its SA hides the group."
    if group["index0"] is False:
        yield "  Not on index 0, which programs use unless they are told otherwise."
        blocks = [[f"  {_settings_title(each)}", *_settings(each, "    ", False)] for each in group["settings"]]
        yield from _limited(blocks, "sets of settings")


def _by_git(group: Data) -> Iterator[str]:
    if group["in_git"]:
        yield f"  Git joins them in {first_few(map(_label, group['in_git']))}."
        if group["cause"] == PARTITION:
            yield "  The ports differ from git. Run plan, and then apply."
    for name in group["isolated_by"]:
        yield f"  This breaks the rule {name!r}." if group["can_talk"] else f"  The rule {name!r} keeps them apart."
    if group["can_talk"] is False:
        yield from (f"  The rule {name!r} wants them joined." for name in group["connected_by"])


def _shared_key(key: Data) -> str:
    memberships = f"both {key['from']}" if key["from"] == key["to"] else f"{key['from']} and {key['to']}"
    return f"{_label(key)}, {memberships}{'' if key['joins'] else ', which does not join them'}"


def _route(route: Data, pairs: int) -> Iterator[str]:
    example = f" (of 1 of the {pairs:,} pairs)" if pairs > 1 else ""
    yield f"  Route{example}: {_hops(route['hops'], route['arrives'])}"
    mirrored = [{**hop, "from": hop["to"], "to": hop["from"]} for hop in reversed(route["hops_back"])]
    if mirrored != route["hops"] and (route["mtu"] or not route["arrives_back"]):
        yield f"  Back: {_hops(route['hops_back'], route['arrives_back'])}"
    if route["rate_gbps"] or route["mtu"]:
        rate = f"{route['rate_gbps']:g} Gb/s" if route["rate_gbps"] else "unknown rate"
        level = f"SL {route['sl']}" if route["has_path_record"] else "by the links. The master did not tell the SL"
        yield f"  Path: {rate}, MTU {route['mtu'] or 'unknown'}, {level}."


def _hops(hops: Sequence[Data], arrives: bool) -> str:
    """Each switch with the port by which the route leaves it."""
    places = [*(hop["from"] for hop in hops), *(hop["to"] for hop in hops[-1:])]
    if not arrives and places:
        places[-1] = f"{places[-1].rpartition('/')[0] or places[-1]}, and no further"
    return " > ".join(places) or "none"


def _settings_title(settings: Data) -> str:
    return f"To use {_label(settings)} on {_names(settings['ports'])}:"


def _settings(settings: Data, indent: str, gives_problem: bool = True) -> Iterator[str]:
    yield from (f"{indent}{name}={value}" for name, value in settings["environment"].items())
    if "NCCL_IB_PKEY" not in settings["environment"]:
        yield f"{indent}No NCCL_IB_PKEY fits: the devices have the key in different slots."
    if settings["ipoib_problem"]:
        yield from [f"{indent}IPoIB will not work: {settings['ipoib_problem']}."] if gives_problem else []
        return
    unsure = "" if settings["ipoib"] else ", if the partition has a broadcast group"
    if devices := first_few(settings["ipoib_child_on"]):
        yield f"{indent}IPoIB: a child interface with the key {settings['ipoib_pkey']} on {devices}{unsure}."
    else:
        yield f"{indent}IPoIB: the port's own interface{unsure}."


def _change(change: Data) -> list[str]:
    parts = [f"{_names(change[kind])} as {kind}" for kind in (FULL, LIMITED) if change[kind]]
    where = f"a new partition {change['pkey']}" if change["is_new"] else _label(change)
    rules = " and ".join(map(repr, change["breaks"]))
    effect = (
        f"That would break the rule{'s' if len(change['breaks']) > 1 else ''} {rules}."
        if rules
        else "That breaks no rule."
    )
    lines = [f"The smallest change in git that joins them: list {' and '.join(parts)} in {where}."]
    if change["were_limited"]:
        entries = ", ".join(f'"!{name}"' for name in change["were_limited"])
        lines.append(f"  A port has one membership, so also remove it from the list limited, or add {entries} to that.")
    if change["have_other_index0"]:
        lines.append(
            f"  Another key is on index 0 of {_names(change['have_other_index0'])}, "
            "so also change index0 from true to a list of the partition's present members."
        )
    return [*lines, f"  {effect}"]


def _limited(blocks: Sequence[Sequence[str]], what: str) -> list[str]:
    lines = [line for block in blocks[:MOST_GROUPS] for line in block]
    if len(blocks) > MOST_GROUPS:
        lines.append(f"  explain.json has all {len(blocks):,} {what}.")
    return lines


def _label(key: Data) -> str:
    return f"{key['name']} ({key['pkey']})" if key["name"] else str(key["pkey"])


def _names(selectors: Sequence[str]) -> str:
    return shortened(selectors, _WIDTH)
