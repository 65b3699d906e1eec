"""Plans to record a held quarantine on each manager, to bring a manager's record up to date, and to lift one."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ....module_utils._contract.change import Area, Change, Drift, Stage, digest, items_in
from ....module_utils._contract.holds import Hold, Holds, ManagerHolds, merged
from ....module_utils._model.errors import FabricError, first_few
from ....module_utils._model.values import DEFAULT_PKEY, format_guid, parse_guid
from ..intent.holds import HOLD_VARIABLE, LIFT_VARIABLE, cannot_hold, names_at_hold
from ..intent.resolving import FabricIntent
from ..intent.selectors import fold_hosts
from ..state.fabric import FabricState


def add_holds(intent: FabricIntent, state: FabricState) -> None:
    """A hold is recorded before all else and a lift after it, so a run that is cut short leaves the port held."""
    if not state.is_live or intent.request.action == "rehearse":  # A twin has none of the managers' records.
        return
    records, master = _records(state), state.plans[state.master.name]
    for name, record in records.items():
        if record.problem:
            raise FabricError(f"{name} may hold a quarantine, and its record cannot be read: {record.problem}")
    asked, held = intent.holds, _with_new_holds(intent, state)
    master.warnings += _warnings(intent, held)
    _object_to_replaced_list(intent, state)
    if asked.to_hold and not records and all(host.is_complete for host in state.plans.values()):
        master.refusals.append(f"{HOLD_VARIABLE}: no manager that keeps the record could be read.")

    going_down = {port for host in state.plans.values() for port in items_in(host.changes, Area.QUARANTINED_LINKS)}
    going_down = {port for port in going_down if parse_guid(port) in held.ports - asked.to_lift}
    for name, record in records.items():
        changes = state.plans[name].changes
        if record.stored.held != held.held:
            changes.append(_holding(intent, name, record, held))
        if going_down:
            summary = f"The links of {intent.selectors.name(map(parse_guid, going_down))} are noted, for the lift."
            changes.append(Change(Area.HELD_LINKS, record.path, summary, Stage.NOTE_LINKS, hints=held.to_data()))
        if asked.to_lift:
            changes.append(_lifting(intent, name, record, held))
    _add_links_up(intent, state, held)


def held_data(intent: FabricIntent, state: FabricState) -> list[dict[str, Any]] | None:
    """The holds as plan.json lists them, oldest first. None where the managers were not asked."""
    if not state.is_live:
        return None
    groups: dict[tuple[str, str, str], list[Hold]] = {}
    for hold in _with_new_holds(intent, state).held:
        action = "lift" if hold.port in intent.holds.to_lift else "keep"
        groups.setdefault((hold.since, hold.by, "hold" if _is_new(intent, hold) else action), []).append(hold)
    fold, then = intent.selectors.fold, names_at_hold(intent.holds.record, intent.inventory)
    names = intent.topology.names
    return [
        {
            "ports": fold(hold.port for hold in holds),
            "port_guids": [format_guid(hold.port) for hold in holds],
            "held_as": then.fold(hold.port for hold in holds if hold.name not in ("", str(names.get(hold.port)))),
            "since": None if action == "hold" else since,
            "by": None if action == "hold" else by,
            "links_down": [intent.selectors.switches.port_name(link) for hold in holds for link in hold.links],
            "action": action,
        }
        for (since, by, action), holds in sorted(groups.items())
    ]


def unread_records(intent: FabricIntent, state: FabricState) -> list[str]:
    """The managers whose holds this plan does not know, on a site that is known to hold quarantines."""
    inventory = intent.inventory
    if not inventory.is_on(HOLD_VARIABLE) and all(record.known == Holds() for record in _records(state).values()):
        return []
    return [name for name in inventory.record_keepers if not state.is_live or name in state.unreachable]


def ports_held_anew(intent: FabricIntent, state: FabricState) -> frozenset[int]:
    """The ports that get a new hold. An old one will not do while a manager is unread, which may have lifted it."""
    if set(intent.inventory.record_keepers).intersection(state.unreachable):
        return intent.holds.to_hold
    return intent.holds.to_hold - _on_record(intent, state).ports


def _on_record(intent: FabricIntent, state: FabricState) -> Holds:
    return merged([intent.holds.record, *(each.known for each in _records(state).values())])


def _records(state: FabricState) -> Mapping[str, ManagerHolds]:
    return {name: host.holds for name, host in state.plans.items() if host.holds}


def _with_new_holds(intent: FabricIntent, state: FabricState) -> Holds:
    inventory, names = intent.inventory, intent.topology.names
    new = ports_held_anew(intent, state)
    holds = tuple(Hold(port, inventory.started, inventory.operator, str(names.get(port, ""))) for port in new)
    return merged([_on_record(intent, state), Holds(holds)])


def _object_to_replaced_list(intent: FabricIntent, state: FabricState) -> None:
    """Objects where a port that looks quarantined gets keys in a run that was given its own fabric_quarantine."""
    if "fabric_quarantine" not in intent.inventory.extra_variables or not intent.request.quarantine:
        return
    before, after = state.master.tables(intent.topology, after=False), state.master.tables(intent.topology)
    cut_off = {port for port, table in before.items() if table.keys == {DEFAULT_PKEY}} - intent.holds.to_lift
    if not (released := [port for port in cut_off if after[port].keys != {DEFAULT_PKEY}]):
        return
    message = (
        f"fabric_quarantine was given with -e, which replaces git's list, and {intent.selectors.name(released)} "
        "would get keys again. To add to the list, use fabric_also_quarantine."
    )
    master = state.plans[state.master.name]
    if intent.holds.to_hold:
        master.refusals.append(message)
    else:  # A site that holds nothing may keep its whole list in extra variables.
        master.warnings.append(message)


def _is_new(intent: FabricIntent, hold: Hold) -> bool:
    return hold.since == intent.inventory.started


def _holding(intent: FabricIntent, name: str, record: ManagerHolds, held: Holds) -> Change:
    """The digest covers the ports, and not the time or the name of a new hold, which differ from plan to apply."""
    new = [hold.port for hold in held.held if _is_new(intent, hold)]
    if new:
        summary = f"The quarantine of {intent.selectors.name(new)} is recorded, and holds until it is lifted."
    else:
        summary = "Its record of held quarantines gets what it has missed."
    drift = Drift("quarantine", f"the record of held quarantines on {name} is not up to date.")
    before, after = _digest_of(record.stored.held), digest(sorted(held.ports))
    return Change(
        Area.HOLD, record.path, summary, Stage.HOLD, before, after, None, drift, _guids(new), hints=held.to_data()
    )


def _lifting(intent: FabricIntent, name: str, record: ManagerHolds, held: Holds) -> Change:
    ports = intent.holds.to_lift
    names, before = intent.selectors.name(ports), _digest_of([hold for hold in held.held if hold.port in ports])
    return Change(
        Area.LIFT,
        record.path,
        f"The hold on {names} is lifted.",
        Stage.LIFT,
        before,
        drift=Drift("quarantine", f"{name} still holds the quarantine of {names}."),
        items=_guids(ports),
        hints=held.lifting(ports, intent.inventory.started).to_data(),
    )


def _add_links_up(intent: FabricIntent, state: FabricState, held: Holds) -> None:
    """Plans to enable the lifted holds' links that are still disabled, and that no other hold has."""
    lifted, read, master = intent.holds.to_lift, state.port_tables, state.plans[state.master.name]
    links = {link for hold in held.held if hold.port in lifted for link in hold.links}
    links -= {link for hold in held.held if hold.port not in lifted for link in hold.links}
    if not read or not state.has_master:
        if links:
            master.refusals.append(f"{LIFT_VARIABLE} must enable links, which needs a master that is running.")
        return
    if not lifted:
        return
    port_name, cables = intent.selectors.switches.port_name, intent.topology.all_port_cables()
    disabled, seen = set(read.disabled_sockets), {read.adapters.get(port, port) for port in read.tables}
    if hidden := sorted(link for link in links if link.node in intent.topology.nodes and link.node not in seen):
        master.refusals.append(
            f"{LIFT_VARIABLE} cannot enable {first_few(map(port_name, hidden))}, since the switch is out of sight. "
            "Lift the quarantine when it is back, or once the topology no longer has it."
        )
    if others := sorted({cable.b for port in lifted for cable in cables.get(port, ())} & disabled - links):
        master.warnings.append(
            f"{first_few(map(port_name, others))} stays disabled, since no record says that this quarantine took it "
            "down. Enable it with ibportstate."
        )
    if sockets := sorted(links & disabled):
        items = list(map(port_name, sockets))
        summary = f"The links that the quarantine took down are enabled: {first_few(items)}."
        state.plans[state.reader].changes.append(
            Change(Area.LINKS_UP, "links", summary, Stage.LINKS_UP, digest(sockets), items=items, hints=sockets)
        )


def _warnings(intent: FabricIntent, held: Holds) -> Iterator[str]:
    inventory, asked, name = intent.inventory, intent.holds, intent.selectors.name
    if asked.not_held:
        others = f"Held: {name(held.ports)}." if held.ports else "Nothing is held."
        yield f"{LIFT_VARIABLE}: {first_few(asked.not_held)} is not held, so there is nothing to lift. {others}"
    if staying := asked.to_lift.intersection(intent.request.quarantine):
        yield f"{LIFT_VARIABLE}: {name(staying)} stays out of its partitions, since the variables quarantine it too."
    if inventory.is_on(HOLD_VARIABLE) and (why := cannot_hold(inventory)):
        yield f"{HOLD_VARIABLE} is set, and a quarantine given with -e will be refused: {why}"
    elif asked.to_hold and (without := [each for each in inventory.managers if each not in inventory.record_keepers]):
        yield (
            f"{first_few(fold_hosts(without))} keeps no record, so the quarantine holds only in runs that can read "
            f"{first_few(fold_hosts(inventory.record_keepers))}."
        )


def _digest_of(holds: Collection[Hold]) -> str:
    return digest([(hold.port, hold.since) for hold in holds])


def _guids(ports: Collection[int]) -> list[str]:
    return [format_guid(port) for port in sorted(ports)]
