"""What a plan does about ports that have a link and do not answer. They stop it only if their tables change."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ....module_utils._contract.change import LINK_DOWN, Area, Change, Consent, sweep
from ....module_utils._contract.host_plan import MASTER, STOPPED
from ....module_utils._contract.silent_ports import SILENT_PORT, UNNAMED, SilentPorts, named_ports, touched_among
from ....module_utils._model.errors import first_few
from ....module_utils._model.findings import Finding
from ....module_utils._model.members import ALL
from ....module_utils._model.topology import EndPort, Socket
from ....module_utils._model.values import format_guid
from ..intent.consent import silent_targets
from ..intent.resolving import FabricIntent
from ..state.fabric import FabricState
from ..state.sight import Sight, sight_of


@dataclass(frozen=True)
class Unproved:
    """The ports whose tables change, or did in an earlier run, and cannot be read."""

    hung: set[int]
    hidden: set[int]  # Behind a switch that is out of sight.
    suspects: set[int]  # Not on the fabric, while something that the topology cannot name is silent there.


def unproved_in(intent: FabricIntent, state: FabricState, sight: Sight, changing: Collection[int]) -> Unproved:
    master, read = state.master, state.port_tables
    earlier, suspects = set(master.reported.unproved_ports), set[int]()
    touched = touched_among([*sight.hung, *sight.out_of_sight], earlier, master.before.rules).union(changing)
    if sight.strangers and read:
        known = intent.selectors.keyword_ports[ALL]
        others = [*map(EndPort, {UNNAMED, *named_ports([*master.before.rules, *master.after.rules])} - known)]
        before, after = master.tables_of(others, after=False), master.tables_of(others)
        suspects = {*touched, *earlier, *(port for port in after if before[port] != after[port])}
        suspects -= {*read.tables, *sight.silent, *sight.out_of_sight, *sight.disabled}
    return Unproved(sight.hung & touched, sight.out_of_sight & touched, suspects)


def stranger_names(intent: FabricIntent, sockets: Sequence[Socket]) -> list[str]:
    return [intent.selectors.switches.port_name(socket) for socket in sockets]


def strangers_without_consent(intent: FabricIntent, sight: Sight) -> list[Socket]:
    named = silent_targets(intent.request.consent, intent.selectors).switch_ports
    return [
        socket
        for socket, name in zip(sight.strangers, stranger_names(intent, sight.strangers))
        if named.isdisjoint((name.lower(), f"{format_guid(socket.node)}/{socket.number}"))
    ]


def add_silent_ports(intent: FabricIntent, state: FabricState, changing: Collection[int]) -> None:
    """Adds the warnings, refusals and consent, and tells each manager what it has to keep on record."""
    allowed = silent_targets(intent.request.consent, intent.selectors).ports
    if not state.port_tables:
        return
    master, sight = state.master, sight_of(intent.topology, state.port_tables)
    unproved = unproved_in(intent, state, sight, changing)
    going_down = intent.links_down & {*state.port_tables.tables, *sight.silent}
    if master.reported.verifies:
        _add_sweep_for_woken(intent, state)
        _require_for_hosts(intent, state, unproved.hung - allowed - going_down)
        if unproved.suspects - allowed:
            _require_for_strangers(intent, state, strangers_without_consent(intent, sight), unproved.suspects - allowed)
    if intent.request.action != "verify":  # Its verdict says so.
        state.plans[master.name].warnings += _warnings(intent, sight, unproved.hung & allowed, going_down)

    owed = unproved.hung | unproved.hidden | unproved.suspects
    cut_off = _cut_off_managers(state)
    if owed or going_down or sight.hung or cut_off:
        off = {*changing, *master.reported.unproved_ports, UNNAMED} - state.port_tables.tables.keys()
        off = (off | going_down) - (owed - sight.mute)
        for manager in state.managers:
            state.plans[manager.name].changes.append(SilentPorts(owed, off, manager.name in cut_off).as_change())


def _cut_off_managers(state: FabricState) -> list[str]:
    """The running managers whose own ports are silent or down. They must not hold up the master."""
    read = state.port_tables
    if not read or not state.has_master:
        return []
    running = [manager for manager in state.managers if manager.state not in (MASTER, STOPPED)]
    return [manager.name for manager in running if not any(map(read.tables.get, manager.ports))]


def silent_without_consent(intent: FabricIntent, state: FabricState) -> list[str]:
    """The hosts and switch ports with a link and no answer, as the consent would have to name them."""
    if not state.port_tables:
        return []
    sight = sight_of(intent.topology, state.port_tables)
    allowed = silent_targets(intent.request.consent, intent.selectors)
    ports = (sight.hung | sight.behind_silent_switches) - allowed.ports - intent.links_down
    return [*intent.selectors.fold(ports), *stranger_names(intent, strangers_without_consent(intent, sight))]


def require_every_answer(intent: FabricIntent, state: FabricState, consequence: str) -> None:
    if names := silent_without_consent(intent, state):
        _require(state, names, f"there is a link and no answer from {first_few(names)}, {consequence}")


def excused_switches(intent: FabricIntent, state: FabricState, findings: Sequence[Finding]) -> list[Finding]:
    """The findings about switches out of sight that count as waived, since the consent names every host behind them."""
    allowed = silent_targets(intent.request.consent, intent.selectors).ports
    if not allowed or not state.port_tables:
        return []
    missing = sight_of(intent.topology, state.port_tables).missing_switches
    names = [intent.selectors.switches.name(switch) for switch, ports in missing.items() if ports and ports <= allowed]
    return [finding for finding in findings if finding.id == "missing-switch" and finding.subject in names]


def _add_sweep_for_woken(intent: FabricIntent, state: FabricState) -> None:
    """Only a sweep takes a port off the master's record."""
    master, tables = state.master, state.port_tables.tables if state.port_tables else {}
    changes = state.plans[master.name].changes
    woken = [port for port in master.reported.unproved_ports if tables.get(port)]
    if woken and master.before == master.after and not any(change.area == Area.SWEEP for change in changes):
        names = intent.selectors.name(woken)
        changes.append(sweep(f"OpenSM sweeps, to prove the tables of {names}, which changed while silent."))


def _require_for_hosts(intent: FabricIntent, state: FabricState, ports: set[int]) -> None:
    fold, quarantined = intent.selectors.fold, ports.intersection(intent.request.quarantine)
    if not ports:
        return
    reason = f"there is a link and no answer from {intent.selectors.name(ports)}, whose access changes"
    advice = ""
    if quarantined:
        advice = f"The consent {_words(LINK_DOWN, fold(quarantined))} would cut it off at its switch port. "
    _require(state, fold(ports), reason, advice)


def _require_for_strangers(
    intent: FabricIntent, state: FabricState, sockets: Sequence[Socket], suspects: set[int]
) -> None:
    if not (names := stranger_names(intent, sockets)):
        return
    who = "a port that a keyword stands for" if suspects == {UNNAMED} else intent.selectors.name(suspects - {UNNAMED})
    reason = (
        f"there is a link and no answer on {first_few(names)}, and the topology does not say who is there. It may be "
        f"{who}, whose access changes"
    )
    _require(state, names, reason)


def _require(state: FabricState, targets: Sequence[str], reason: str, advice: str = "") -> None:
    host = state.plans[state.master.name]
    for target in targets:
        host.changes.append(
            Change(Area.CONSEQUENCE, target, reason, None, consent=Consent(f"{SILENT_PORT}:{target}", reason))
        )
    words = _words(SILENT_PORT, targets)
    host.refusals.append(f"{SILENT_PORT}: {reason}. {advice}To go on without proof, add -e fabric_allow={words}")


def _words(kind: str, targets: Sequence[str]) -> str:
    return ",".join(f"{kind}:{target}" for target in targets)


def _warnings(intent: FabricIntent, sight: Sight, accepted: set[int], going_down: Collection[int]) -> list[str]:
    places = [*intent.selectors.fold(sight.hung.difference(going_down)), *stranger_names(intent, sight.strangers)]
    warnings = [f"There is a link and no answer from {first_few(places)}."] if places else []
    if accepted:
        warnings.append(f"The change of access for {intent.selectors.name(accepted)} will not be proved.")
    return warnings
