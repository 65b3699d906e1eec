"""From fabric_route_around to targets, through the committed topology."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ....module_utils._model.detours import refuse_cut_off
from ....module_utils._model.errors import FabricError, located
from ....module_utils._model.route_targets import Mention, Switches, Target, UnknownSwitchError, mentions_in
from ....module_utils._model.values import as_list
from .selectors import Selectors, expand_range

VARIABLE = "fabric_route_around"


def resolve_route_around(value: object, selectors: Selectors, managers: Collection[int] = ()) -> list[dict[str, Any]]:
    """The targets, unless they would cut a host off. `managers` are the ports of the subnet managers, where known."""
    switches, targets = selectors.switches, list[Target]()
    for index, item in enumerate(as_list(value)):
        with located(f"{VARIABLE}[{index}]"):
            for mention in mentions_in(item):
                for target in _targets(switches, mention):
                    if target.port and target.ends[0] not in switches.cables:
                        raise FabricError(
                            f"the topology has no cable at {target.name}. Mend the port, or run discover."
                        )
                    if not any(map(target.is_same, targets)):
                        targets.append(target)
    with located(VARIABLE):
        refuse_cut_off(selectors.topology, targets, (), managers, selectors.name)
    return [target.to_json() for target in sorted(targets, key=lambda target: (target.switch, target.port or 0))]


def _targets(switches: Switches, mention: Mention) -> list[Target]:
    try:
        return [switches.target(mention)]
    except UnknownSwitchError:
        if "[" not in str(mention.switch):
            raise
    return [switches.target(Mention(name, mention.port)) for name in expand_range(str(mention.switch))]
