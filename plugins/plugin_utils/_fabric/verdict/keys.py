"""The claim that every port which answered has git's M_Key, at git's protection level."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._contract.change import Drift
from ....module_utils._model.security_profile import NO_PROFILE
from ..plan.building import Plan
from .claims import NOT_PROVED, Evidence, Excuse, Objection, Topic


def key_evidence(plan: Plan) -> Evidence | None:
    """None where git gives no M_Key, or no master has read the ports with it."""
    keys = plan.state.master.reported.keys
    if not keys or not (keys.right_ports or keys.wrong_ports):
        return None
    return Evidence([*keys.right_ports, *keys.wrong_ports], keys.right_ports)


def key_objections(plan: Plan) -> Iterator[Objection]:
    keys = plan.state.master.reported.keys
    if not keys or not keys.wrong_ports:
        return
    if keys.is_kept_nowhere:  # Plain ibsim keeps none, and sites test on it.
        excuse = Excuse.CHOSEN if plan.intent.request.security_profile == NO_PROFILE else Excuse.IN_APPLY
        yield Objection(Topic.KEYS, Drift("keys", "no port keeps an M_Key."), None, NOT_PROVED, excuse)
    else:
        names = plan.intent.selectors.name(keys.wrong_ports)
        message = f"the M_Key or its protection level differs from git on {names}."
        yield Objection(Topic.KEYS, Drift("keys", message), keys.wrong_ports)
