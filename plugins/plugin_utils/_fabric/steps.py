"""The steps that the fabric role's tasks name."""

from __future__ import annotations

from collections.abc import Callable

from ...module_utils._system.parameters import Result
from . import actions, finishing, gathering
from .run import Run

STEPS: dict[str, Callable[[Run], Result]] = {
    step.__name__: step
    for step in (
        *(gathering.collect, gathering.resolve, gathering.read, gathering.observe, gathering.walk),
        *(actions.discover, actions.adopt, actions.validate, actions.plan, actions.rehearse, actions.apply),
        *(actions.verify, finishing.route_around, finishing.prove, finishing.take_links_down),
    )
}
