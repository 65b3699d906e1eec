"""What `selfcheck` says, from the hosts' entries in selfcheck.json."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

from ....module_utils._model.comparison import AGREE, DISAGREE, FAILED, SKIPPED, UNSTEADY
from ....module_utils._model.errors import count_of, first_few
from .plan_json import Data

_NOUNS = {
    "nodes": "nodes",
    "ports": "ports",
    "cables": "cables",
    "speeds": "speeds",
    "node_info": "NodeInfo",
    "port_info": "PortInfo",
    "pkey_tables": "P_Key tables",
    "managers": "managers",
    "paths": "paths",
    "groups": "multicast groups",
}
_BUILDS = {"nvidia": "NVIDIA's build", "upstream": "upstream", None: "a build that does not list its options"}
_MOST_SHOWN = 3


def problem_in(hosts: Mapping[str, Data]) -> str | None:
    """Why the run fails, if it does. Only a steady difference is put down to the packet code."""

    def having(status: str) -> list[str]:
        return [name for name, host in hosts.items() if any(each["status"] == status for each in host["comparisons"])]

    if names := having(DISAGREE):
        return (
            f"On {first_few(names)}, this collection and infiniband-diags read the fabric differently, twice. "
            "Do not apply changes from there. Please report it, with selfcheck.json."
        )
    unread = [name for name, host in hosts.items() if not host["comparisons"]]
    if names := [*having(FAILED), *unread] if having(AGREE) or having(UNSTEADY) else list(hosts):
        return f"Not all comparisons could be made on {first_few(names)}. Mend what is said above, and run again."
    if names := having(UNSTEADY):
        return (
            f"On {first_few(names)}, a difference did not come back at a second reading: the fabric has changed "
            "meanwhile, or a reply was damaged. Run again."
        )
    return None


def selfcheck_text(hosts: Mapping[str, Data], problem: str | None) -> str:
    lines = []
    for name, host in hosts.items():
        lines.append(f"{name}: {_software(host['versions'])}" if host["versions"] else f"{name}:")
        lines += [f"  {line}" for line in _outcomes(host)]
    statuses = [each["status"] for host in hosts.values() for each in host["comparisons"]]
    agreement = f"This collection and infiniband-diags agree in {count_of(statuses.count(AGREE), 'comparison')}"
    skipped = f", and {statuses.count(SKIPPED)} could not be made" if SKIPPED in statuses else ""
    return "\n".join([*lines, problem or f"{agreement}{skipped}."])


def _software(versions: Data) -> str:
    opensm, tools = versions["opensm"], sorted(set(filter(None, versions["tools"].values())))
    parts = ["no OpenSM"]
    if opensm:
        parts = [f"OpenSM {opensm['version'] or '?'} ({_BUILDS[opensm['build']]}; packaging {opensm['packaging']})"]
    parts.append(f"infiniband-diags {' and '.join(tools)}" if tools else "no infiniband-diags")
    return ", ".join([*parts, versions["system"]]) + "."


def _outcomes(host: Data) -> Iterator[str]:
    if host["error"]:
        yield f"Nothing was compared: {host['error']}"
        return
    comparisons, sampled, ports = host["comparisons"], len(host["sample"]), host["end_ports"]
    if agreed := [f"{_NOUNS[each['name']]} ({each['compared']:,})" for each in comparisons if each["status"] == AGREE]:
        yield f"Agree: {', '.join(agreed)}."
    if ports and sampled < ports:
        yield f"smpquery was compared on {sampled} of {ports:,} ports, among them one of each kind of device."
    for each in (each for each in comparisons if each["differences"]):
        word = "Disagree" if each["status"] == DISAGREE else "Differed only once"
        yield f"{word}: {_NOUNS[each['name']]}, in {count_of(each['differing'], 'place')}:"
        for difference in each["differences"][:_MOST_SHOWN]:
            ours, theirs = _fields(difference["ours"]), _fields(difference["theirs"])
            yield f"  {difference['subject']}: we read {ours}; {each['tool']} read {theirs}."
    by_reason: dict[str, list[str]] = {}
    for each in (each for each in comparisons if each["reason"]):
        by_reason.setdefault(each["reason"], []).append(_NOUNS[each["name"]])
    for reason, nouns in by_reason.items():
        what = "Nothing was compared" if len(nouns) == len(comparisons) else f"Not compared: {', '.join(nouns)}"
        yield f"{what}: {reason}"
    if silent := [*host["silent"], *dict.fromkeys(subject for each in comparisons for subject in each["unanswered"])]:
        yield f"No answer, and so not compared: {first_few(silent, _MOST_SHOWN)}."


def _fields(fields: Data | None) -> str:
    if fields is None:
        return "nothing"
    return first_few((f"{name} {json.dumps(value)}" for name, value in fields.items()), 4)
