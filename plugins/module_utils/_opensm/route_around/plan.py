"""What a request would change in a daemon's hop weights file. Nothing here writes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from ..._formats.attributes import Subnet
from ..._formats.hop_weights import read_targets, with_targets
from ..._live.discovery import discover_subnet
from ..._live.mad import open_channel
from ..._model.detours import refuse_cut_off
from ..._model.errors import FabricError, first_few, located
from ..._model.options import UNSET
from ..._model.route_targets import Mention, Switches, Target, UnknownSwitchError
from ..._system.files import FileChange, read_file, real_path
from ..daemon.access import access_of_daemon
from ..daemon.installation import Installation
from ..daemon.routing_engine import engines_to_try
from ..daemon.running_state import RunningState
from ..files.generated import HOP_WEIGHTS
from .route_counts import name_ports

_ENGINES_WITH_WEIGHTS = ("minhop", "dor")


@dataclass(frozen=True)
class DrainRequest:
    """Targets come as mentions, to be looked for on the fabric, or resolved from a committed topology."""

    drain: Sequence[Mention | Target] = ()
    put_back: Sequence[Mention] = ()
    exclusive: bool = False
    may_disable: Callable[[Target], bool] = lambda _target: False
    may_restart_link: Callable[[Target], bool] = lambda _target: False
    how_to_consent: Callable[[Sequence[Target]], str] = lambda _targets: "set allow_link_down."


def weights_file(state: RunningState) -> Path:
    path = state.path_at_start(HOP_WEIGHTS)
    if path:
        return path
    if state.now(HOP_WEIGHTS) in (None, UNSET):
        suggestion = state.daemon.config_file.with_name("hop-weights.conf")
        mend = f"Set {HOP_WEIGHTS} to {suggestion} in {state.daemon.config_file}, and restart OpenSM once."
    else:
        mend = f"{state.daemon.config_file} has it now, so restart OpenSM once."
    raise FabricError(
        f"OpenSM's {state.daemon} runs without a {HOP_WEIGHTS}, and takes that option only when it starts. {mend}",
        cause="no_weights_file",
    )


class DrainPlan:
    def __init__(
        self, opensm: Installation, state: RunningState, request: DrainRequest, subnet: Subnet | None = None
    ) -> None:
        self.opensm, self.state, self.request, self.path = opensm, state, request, weights_file(state)
        self.access = access_of_daemon(state)
        manager = open_channel(self.access).manager()
        self.sm_state = manager.state if manager else "unknown"
        self.subnet = subnet or discover_subnet(self.access)
        self.switches = Switches(self.subnet.topology)
        self.warnings: list[str] = []
        self.content = read_file(self.path)
        self.earlier = read_targets(self.content)

        self.asked = _distinct(map(self._to_drain, request.drain))
        self.named_to_put_back = _distinct(target for each in request.put_back for target in self._to_put_back(each))
        others = [target for target in self.earlier if not any(map(target.is_same, self.asked))]
        self.put_back = [target for target in others if self._goes_back(target)]
        self.targets = [*self.asked, *(target for target in others if target not in self.put_back)]
        self.new = [target for target in self.asked if not any(map(target.is_same, self.earlier))]

    @cached_property
    def change(self) -> FileChange:
        with located(str(self.path)):
            return FileChange(self.path, self.content, with_targets(self.content, self.targets))

    @property
    def engine(self) -> str:
        """The first engine. If it does not suit the fabric, OpenSM falls back to the next, and in the end to minhop."""
        return engines_to_try(self.state.at_start_or_default("routing_engine"))[0]

    @property
    def why_weights_fail(self) -> str | None:
        return why_weights_fail(self.engine, self.state.at_start_or_default("use_ucast_cache"))

    def refuse_harm(self) -> None:
        if self.sm_state not in ("master", "standby", "inactive"):
            why = "is still discovering the fabric" if self.sm_state == "discovering" else "does not answer"
            raise FabricError(f"OpenSM's {self.state.daemon} {why}. Nothing was changed.", cause="timeout")
        if self.change and not real_path(self.path).parent.is_dir():
            raise FabricError(f"the folder of {self.path} does not exist.")
        self.refuse_cut_off(self.new)
        hidden = {target.switch: target for target in self.targets if target.disabled and target.port is None}
        for target in self.put_back:
            for end in target.disabled:
                if end.node in hidden and end.node not in self.subnet.topology.nodes:
                    raise FabricError(
                        f"a port that was disabled for {target.name} is on {hidden[end.node].name}, whose own links "
                        "are disabled. Put that back too."
                    )

    def refuse_cut_off(self, targets: Sequence[Target]) -> None:
        earlier = [target for target in self.targets if target not in targets]
        managers = {self.access.port.guid, *self.subnet.manager_ports}
        refuse_cut_off(self.subnet.topology, targets, earlier, managers, partial(name_ports, self.subnet))

    def _to_drain(self, wish: Mention | Target) -> Target:
        """The target, cabled as the fabric shows it, or as the file or the request says for what is off."""
        mention = Mention(wish.switch, wish.port)
        known = [*filter(mention.means, self.earlier), *([wish] if isinstance(wish, Target) else [])]
        try:
            found = self.switches.target(mention)
        except UnknownSwitchError:
            if not known:
                raise
            found = known[0]
        earlier = next(filter(found.is_same, self.earlier), None)
        if found.port and len(found.ends) == 1 and found.ends[0] not in self.switches.cables:
            found = max([found, *filter(None, [earlier]), *known], key=lambda target: len(target.ends))
            if len(found.ends) == 1:
                self.warnings.append(f"{found.name} has no link. Run again once it has, to drain the far end too.")
        if earlier and set(earlier.ends) == set(found.ends):
            found = earlier
        name = wish.name if isinstance(wish, Target) and wish.address == found.address else found.name
        return replace(found, name=name, disabled=earlier.disabled if earlier else ())

    def _to_put_back(self, mention: Mention) -> list[Target]:
        """The targets that it means, by their names in the file too: a switch that was replaced has another GUID."""
        listed = list(filter(mention.means, self.earlier))
        try:
            found = self.switches.target(mention)
        except UnknownSwitchError:
            if listed or isinstance(mention.switch, int):
                return listed
            raise
        return [*listed, *filter(found.is_same, self.earlier), found]

    def _goes_back(self, target: Target) -> bool:
        if not self.request.exclusive:
            return any(map(target.is_same, self.named_to_put_back))
        if target.switch not in self.subnet.topology.nodes and self._shares_file:
            self.warnings.append(f"{target.name} stays in {self.path}: it may be on the subnet of another daemon.")
            return False
        return True

    @cached_property
    def _shares_file(self) -> bool:
        paths = [state.path_at_start(HOP_WEIGHTS) for state in self.opensm.daemons()]
        return sum(real_path(path) == real_path(self.path) for path in paths if path) > 1


def names(targets: Iterable[Target]) -> str:
    return first_few(target.name for target in targets)


def _distinct(targets: Iterable[Target]) -> list[Target]:
    distinct: list[Target] = []
    for target in targets:
        if not any(map(target.is_same, distinct)):
            distinct.append(target)
    return distinct


def why_weights_fail(engine: str, use_ucast_cache: str | None) -> str | None:
    if engine not in _ENGINES_WITH_WEIGHTS:
        return f"the routing engine {engine} cannot drain, because it ignores hop weights"
    if use_ucast_cache == "TRUE":
        return "OpenSM cannot drain under use_ucast_cache, because it keeps its routes until a restart"
    return None
