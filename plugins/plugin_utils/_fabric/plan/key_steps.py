"""The steps of a change of keys: standbys stop, the master hands the keys out, and standbys start with its cache."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....module_utils._contract.change import RESTART, Area, Change, Consent, Drift, Stage, start, sweep
from ....module_utils._contract.host_plan import MASTER, STOPPED, UNRESPONSIVE, HostPlan
from ....module_utils._contract.keys import ManagerKeys
from ....module_utils._formats.c_numbers import whole_number
from ....module_utils._model.errors import first_few
from ....module_utils._model.findings import Finding
from ..intent.resolving import FabricIntent
from ..state.fabric import FabricState
from ..state.managers import ManagerState
from .silent_ports import require_every_answer, silent_without_consent

_NO_KEYS = ManagerKeys()


def add_key_steps(intent: FabricIntent, state: FabricState) -> None:
    if not (leader := _leader(state)):
        return
    keys, host = _keys(leader), state.plans[leader.name]
    followers = [each for each in state.managers if each is not leader and each.reported.keys]
    host.refusals += _keys_that_would_differ(leader, followers)
    new_sm_key = keys.changes_sm_key and any(each.state != STOPPED for each in followers)
    leads_change = keys.changes_protection or new_sm_key or keys.is_unfinished
    # A standby goes on using, and asking for, the M_Key that it found at its start.
    cuts_standbys_off = keys.changes_sm_key or keys.changes_protection

    is_astray = keys.is_unfinished and (leader.state != MASTER or _has_lost_ports(intent, state))
    if leader.state != STOPPED and (is_astray or _may_be_locked_out(leader)):
        _stop(leader, host, "to learn which ports have the new M_Key", Stage.START)
    elif leader.state == MASTER and leads_change:
        _hand_out(intent, state, leader)
    elif keys.wrong_ports and not keys.is_kept_nowhere and not _writes(host):
        host.changes.append(sweep(f"OpenSM sweeps, to give {intent.selectors.name(keys.wrong_ports)} the M_Key."))

    for follower in followers:
        own, host = _keys(follower), state.plans[follower.name]
        is_cut_off = cuts_standbys_off or own.is_unfinished or own.changes_protection
        if is_cut_off and follower.state != STOPPED:
            _stop(follower, host, "so that it cannot take over with the old keys", Stage.REJOIN)
        if leads_change or is_cut_off or _lacks_cache(leader, own):
            _copy_cache(leader, follower, host)
    if cuts_standbys_off:
        _refuse_unreachable_standbys(intent, state, leader)


def key_findings(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    options = state.master.options
    if not state.has_master:
        return
    if options.before.get("sa_key") != options.after.get("sa_key"):
        message = (
            "sa_key changes, and the SA ignores a query with the old one. Give the new key to its trusted clients, "
            "such as saquery, ibacm and monitoring."
        )
        yield Finding("sa-key-change", message)
    others = [each.name for each in state.managers if not each.reported.keys and each.state != STOPPED]
    others += map(str, state.unlisted_managers(intent))
    if others and options.before.get("sm_key") != options.after.get("sm_key"):
        message = (
            "managers ignore each other while their sm_key differs, so one that apply cannot stop becomes a second "
            f"master. Stop it first: {first_few(others)}."
        )
        yield Finding("sm-key-change", message)


def _keys(manager: ManagerState) -> ManagerKeys:
    return manager.reported.keys or _NO_KEYS


def _leader(state: FabricState) -> ManagerState | None:
    """The manager that hands the keys out: the master, or the one to start first. None if git gives that no keys."""
    starting = state.hosts_in(Stage.START)

    def fitness(manager: ManagerState) -> tuple[object, ...]:
        keys, priority = _keys(manager), whole_number(manager.options.after.get("sm_priority", "")) or 0
        is_at_git = not keys.changes_protection and not keys.changes_sm_key
        return manager.state == MASTER, keys.has_led, is_at_git, keys.is_cache_current, priority

    able = [each for each in state.managers if each.state == MASTER or each.name in starting or _keys(each).has_led]
    leader = max(able or filter(_may_be_locked_out, state.managers), key=fitness, default=None)
    return leader if leader and leader.reported.keys else None


def _may_be_locked_out(manager: ManagerState) -> bool:
    """Whether it may have missed a change of keys, after which OpenSM cannot read even its own port."""
    return manager.state == UNRESPONSIVE and _keys(manager).changes_protection


def _keys_that_would_differ(leader: ManagerState, followers: Sequence[ManagerState]) -> Iterator[str]:
    """A refusal for each key that this plan changes, and leaves different among the managers."""
    managers = [leader, *followers]
    effects = {"sm_key": "each would become master"}
    if any(_keys(each).protects for each in managers):
        effects["m_key"] = "they could not take over from each other"
    for key, effect in effects.items():
        others = [each.name for each in followers if each.options.after.get(key) != leader.options.after.get(key)]
        if others and any(each.options.before.get(key) != each.options.after.get(key) for each in managers):
            yield (
                f"{first_few(others)} would have another {key} than {leader.name}, so {effect}. Give it once, in "
                "fabric_opensm, and take it out of opensm_options."
            )


def _has_lost_ports(intent: FabricIntent, state: FabricState) -> bool:
    """Whether ports may have missed their new key, which OpenSM takes them to have from the moment that it sends it."""
    return _keys(state.master).is_cache_current and bool(silent_without_consent(intent, state))


def _writes(host: HostPlan) -> bool:
    return any(change.stage == Stage.WRITE for change in host.changes)


def _hand_out(intent: FabricIntent, state: FabricState, master: ManagerState) -> None:
    keys, host = _keys(master), state.plans[master.name]
    summary = "OpenSM takes the new keys first, and every port is read with its own."
    host.changes.append(Change(Area.KEYS, "hand out", summary, Stage.KEYS))
    if not _writes(host):
        host.changes.append(sweep("OpenSM sweeps, to end the change of keys."))
    if keys.changes_protection:
        require_every_answer(intent, state, "and its M_Key would stay as it is")


def _stop(manager: ManagerState, host: HostPlan, why: str, starts_at: Stage) -> None:
    """The manager's other changes wait for its start, which also takes the place of any restart."""
    if obstacle := _keys(manager).obstacle:
        host.refusals.append(f"{manager.name} must stop for the change of keys, but {obstacle}")
    consent = Consent(RESTART, f"OpenSM on {manager.name} must stop for the change of keys")
    waiting = [
        replace(change, stage=starts_at, consent=None) if change.stage in (Stage.WRITE, Stage.RESTART) else change
        for change in host.changes
        if change.area not in (Area.RESTART, Area.SWEEP)
    ]
    stop = Change(Area.KEYS, "stop", f"OpenSM stops, {why}.", Stage.STOP, consent=consent)
    host.changes = [stop, *waiting, start("OpenSM starts again.", starts_at)]


def _lacks_cache(leader: ManagerState, follower: ManagerKeys) -> bool:
    """Whether the follower would take over with a wrong key for some port."""
    keys = _keys(leader)
    if leader.state != MASTER:
        return keys.protects
    if not keys.is_cache_current or not (keys.protects or keys.cache_needed):
        return False
    return follower.cache_held != keys.cache_needed


def _copy_cache(leader: ManagerState, follower: ManagerState, host: HostPlan) -> None:
    drift = Drift("key-cache", f"{follower.name} lacks the master's record of M_Keys, which it needs to take over.")
    summary = f"OpenSM gets the record of the ports' M_Keys from {leader.name}."
    copy = Change(Area.KEYS, "cache", summary, Stage.COPY_KEYS, drift=drift, hints=leader.name)
    stops = [change for change in host.changes if change.stage == Stage.STOP]
    others = [
        replace(change, stage=Stage.REJOIN) if change.stage in (Stage.START, Stage.RESTART) else change
        for change in host.changes
        if change.stage != Stage.STOP
    ]
    host.changes = [*stops, copy, *others]
    if follower.state == STOPPED or not _keys(follower).protects or any(each.stage == Stage.REJOIN for each in others):
        return
    pending = Drift("restart-pending", f"{follower.name} awaits a restart, to read the master's record of M_Keys.")
    if _keys(follower).obstacle:
        host.drift.append(pending)
    else:
        consent = Consent(RESTART, "OpenSM reads its record of M_Keys only at its start", is_optional=True)
        summary = "OpenSM restarts, to read that record."
        host.changes.append(Change(Area.RESTART, "opensm", summary, Stage.REJOIN, consent=consent, drift=pending))


def _refuse_unreachable_standbys(intent: FabricIntent, state: FabricState, leader: ManagerState) -> None:
    read = state.port_tables
    if running := [name for name in state.unreachable if read and read.state_on(intent.possible_ports(name))]:
        state.plans[leader.name].refusals.append(
            f"OpenSM runs on {first_few(running)}, which is unreachable, and must stop for the change of keys. "
            "Stop it by other means."
        )
