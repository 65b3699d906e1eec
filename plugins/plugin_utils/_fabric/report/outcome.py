"""What `apply` has changed, in a few sentences."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._contract.change import Area, Change
from ....module_utils._model.errors import first_few
from ..intent.selectors import fold_hosts

_SUBJECTS = {
    Area.PACKAGES: "the packages",
    Area.SERVICE: "the service",
    Area.PARTITIONS: "the partitions",
    Area.OPTIONS: "the options",
    Area.KEY_FILES: "the modes of files with keys",
    Area.KEYS: "the keys",
    Area.QOS: "the QoS policy",
    Area.NODE_NAMES: "the node names",
    Area.ROUTING_FILES: "the routing files",
    Area.DRAIN: "the drains",
    Area.PUT_BACK: "the drains",
    Area.QUARANTINED_LINKS: "the links of quarantined hosts",
    Area.HOLD: "the held quarantines",
    Area.HELD_LINKS: "the held quarantines",
    Area.LIFT: "the held quarantines",
    Area.LINKS_UP: "the links of quarantined hosts",
    Area.COMMANDS: "the configuration",
    Area.REQUESTS: "the partitions",
}
_EVENTS = {Area.SWEEP: "OpenSM swept", Area.RESTART: "OpenSM restarted", Area.RESET: "The switch was reset"}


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


def listed(words: Sequence[str]) -> str:
    """The words as in "a, b and c"."""
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)
