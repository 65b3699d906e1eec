"""The last words of `apply`: what changed, and what was verified."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ....module_utils._contract.change import Area, Change
from ....module_utils._model.errors import count_of, first_few
from ..intent.selectors import fold_hosts

_SUBJECTS = {
    Area.PACKAGES: "the packages",
    Area.SERVICE: "the service",
    Area.PARTITIONS: "the partitions",
    Area.OPTIONS: "the options",
    Area.QOS: "the QoS policy",
    Area.NODE_NAMES: "the node names",
    Area.ROUTING_FILES: "the routing files",
    Area.DRAIN: "the drains",
    Area.PUT_BACK: "the drains",
    Area.QUARANTINED_LINKS: "the links of quarantined hosts",
    Area.COMMANDS: "the configuration",
    Area.REQUESTS: "the partitions",
}
_EVENTS = {Area.SWEEP: "OpenSM swept", Area.RESTART: "OpenSM restarted", Area.RESET: "The switch was reset"}


@dataclass
class Evidence:
    """The latest reading of the ports that is still good."""

    ports: int = 0
    reader: str = ""
    paths: int = 0
    routes: int = 0
    changed_since: list[str] = field(default_factory=list)  # Hosts.


def what_changed(made: Sequence[tuple[str, Change]]) -> str:
    subjects: dict[str, dict[str, None]] = {}
    events: dict[str, list[str]] = {}
    for name, change in made:
        if change.area in _SUBJECTS:
            subjects.setdefault(name, {})[_SUBJECTS[change.area]] = None
        elif change.area in _EVENTS:
            events.setdefault(_EVENTS[change.area], []).append(name)
    alike: dict[str, list[str]] = {}
    for name, own in subjects.items():
        alike.setdefault(listed(list(own)), []).append(name)
    sentences = [
        f"{text[0].upper()}{text[1:]} on {first_few(fold_hosts(names))}."
        for text, names in [*alike.items(), *events.items()]
    ]
    return " ".join(sentences) or "Nothing."


def what_was_verified(evidence: Evidence) -> str:
    if not evidence.ports:
        return "No port was read after the last change."
    text = f"The tables of {count_of(evidence.ports, 'port')} match git, as read from {evidence.reader}"
    if evidence.changed_since:
        text += f" before {first_few(fold_hosts(evidence.changed_since))} changed"
    text += "."
    if evidence.paths:
        text += f" QoS is in force on {count_of(evidence.paths, 'path')}."
    if evidence.routes:
        text += f" {count_of(evidence.routes, 'route')} between hosts arrive."
    return text


def listed(words: Sequence[str]) -> str:
    """The words as in "a, b and c"."""
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)
