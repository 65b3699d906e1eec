"""Held quarantines as sentences."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._model.errors import first_few
from ....module_utils._model.values import readable_time
from ..intent.selectors import fold_hosts, is_one
from .plan_json import Data
from .wording import Item, shortened


def hold_sentences(plan: Data, width: int) -> Iterator[Item]:
    """Those of this run come first, since a long section is cut."""
    for hold in sorted(plan["held"] or (), key=lambda hold: hold["action"] == "keep"):
        ports, verb = shortened(hold["ports"], width), "is" if is_one(hold["ports"]) else "are"
        if hold["action"] == "hold":
            yield Item("loss", f"{ports} {verb} held from now on, until fabric_lift_quarantine lifts that")
            continue
        details = f"since {readable_time(hold['since'])}, by {hold['by']}"
        if hold["held_as"]:
            details += f", then named {shortened(hold['held_as'], width)}"
        if hold["links_down"]:
            details += f". Disabled for it: {first_few(hold['links_down'], 4)}"
        if hold["action"] == "lift":
            yield Item("gain", f"{ports} {verb} no longer held. That was {details}")
        else:
            yield Item("warning", f"{ports} {verb} held {details}")
    if plan["holds_unread"] and plan["held"] is None:
        yield Item("good", "What the managers hold is not known, since none was asked")
    elif unread := plan["holds_unread"]:
        yield Item("warning", f"Not read, and may hold a quarantine: {shortened(fold_hosts(unread), width)}")
