"""The fabric's plan. Its digest, consent, drift and rollout all follow from the hosts' changes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ....module_utils._contract.change import (
    LINK_DOWN,
    MASS_CHANGE,
    RESTART,
    UNREACHABLE_MANAGER,
    Area,
    Change,
    Consent,
    Stage,
    digest,
    sweep,
)
from ....module_utils._contract.host_plan import MASTER, STANDBY
from ....module_utils._model.errors import count_of
from ....module_utils._model.findings import ERROR, Finding
from ....module_utils._model.reach import Tables
from ....module_utils._model.topology import EndPort
from ..intent.consent import WORDS
from ..intent.resolving import FabricIntent
from ..intent.selectors import fold_hosts
from ..state.fabric import FabricState
from ..state.managers import ManagerState
from ..state.ports import Differences, compare_tables
from .access import talking_ports
from .enforcement import mended_by_a_sweep
from .findings import all_findings, waived_among
from .holds import add_holds
from .key_steps import add_key_steps
from .proofs import Proof, prove_rules
from .quarantined_links import add_quarantined_links
from .silent_ports import add_silent_ports, excused_switches


@dataclass
class Plan:
    intent: FabricIntent
    state: FabricState  # With each host's changes.
    before: Tables
    after: Tables
    changed_ports: set[int]
    differences: Differences  # Between the ports and `after`.
    proofs: Sequence[Proof]
    findings: Sequence[Finding]
    waived: Sequence[Finding]

    @property
    def changes(self) -> list[tuple[str, Change]]:
        """Each change with its host, whatever the consent."""
        return [(name, change) for name, plan in self.state.plans.items() for change in plan.changes]

    @property
    def digest(self) -> str:
        return digest(sorted([name, *change.identity] for name, change in self.changes if change.identity))[:16]

    @property
    def consent_needed(self) -> dict[str, list[str]]:
        """The reasons, by word."""
        needed: dict[str, list[str]] = {}
        for _name, change in self.changes:
            if change.consent and not change.consent.is_optional:
                needed.setdefault(change.consent.word, []).append(change.consent.reason)
        in_order = sorted(needed, key=lambda word: WORDS.index(word.partition(":")[0]))
        return {word: list(dict.fromkeys(needed[word])) for word in in_order}

    @property
    def consent_missing(self) -> list[str]:
        return [word for word in self.consent_needed if word not in self.intent.request.consent]

    def is_made(self, change: Change) -> bool:
        """Whether `apply` makes this change if it goes ahead."""
        if change.consent and change.consent.is_optional:
            return change.consent.word in self.intent.request.consent
        return change.stage is not None

    @property
    def refusals(self) -> list[str]:
        """Why `apply` would refuse, whatever the consent."""
        return [
            *(f"The rule {proof.name!r} is broken: {proof.violation}" for proof in self.proofs if proof.violation),
            *(
                f"{each.id}: {each.message}"
                for each in self.findings
                if each.severity == ERROR and each not in self.waived
            ),
            *(refusal for plan in self.state.plans.values() for refusal in plan.refusals),
        ]


def make_plan(intent: FabricIntent, state: FabricState) -> Plan:
    master = state.master
    after = master.tables(intent.topology)
    before = master.tables(intent.topology, after=False) if state.has_baseline else after
    talking = talking_ports(intent)
    changed = {port for port in talking if before[port] != after[port]}
    differences = Differences()
    if state.port_tables and master.ports and (state.has_master or state.hosts_in(Stage.START)):
        differences = compare_tables(intent.request, state.port_tables, master, master.ports[0])

    _add_sweep(intent, state, differences)
    add_quarantined_links(intent, state)
    add_holds(intent, state)
    moved = set()
    if successor := state.successor():  # It brings its own port as SELF, and its own copy of other owners' keys.
        theirs = successor.tables(intent.topology)
        moved = {port for port in talking if theirs[port] != after[port]}
    _add_consequences(intent, state, changed | moved.difference(*(manager.ports for manager in state.managers)))
    findings = all_findings(intent, state, after)
    if state.is_live:
        add_key_steps(intent, state)
        _require_master(intent, state)
    proofs = prove_rules(intent, state)
    changed |= moved | talking.intersection(differences.ports)  # Any sweep mends the latter, so they need no consent.
    add_silent_ports(intent, state, changed)
    waived = [*waived_among(findings, intent), *excused_switches(intent, state, findings)]
    return Plan(intent, state, before, after, changed, differences, proofs, findings, waived)


def _add_sweep(intent: FabricIntent, state: FabricState, differences: Differences) -> None:
    """Wrong tables, and switch ports that have stopped enforcing, need a sweep if no write brings one."""
    master, name = state.master, intent.selectors.name
    if not (state.has_master and master.reported.can_read_ports and master.before == master.after):
        return
    changes = state.plans[master.name].changes
    if differences.ports:
        changes.append(sweep(f"OpenSM sweeps, to mend the tables of {name(differences.ports)}."))
    elif master.options.before == master.options.after and (lax := mended_by_a_sweep(intent, state)):
        changes.append(sweep(f"OpenSM sweeps, to turn enforcement on at the switch ports of {name(lax)}."))


def _add_consequences(intent: FabricIntent, state: FabricState, changed: set[int]) -> None:
    """An emergency is not held up: quarantined ports do not count, and neither does a standby that is down."""
    master, quarantine, total = state.master, intent.request.quarantine, len(talking_ports(intent))
    changes = state.plans[master.name].changes
    has_changes = any(change.identity and change.area not in (Area.RESTART, Area.HOLD) for change in changes)
    is_emergency = state.has_master and bool(quarantine) and (not has_changes or _cuts_someone_off(intent, master))

    def add(target: str, word: str, reason: str) -> None:
        changes.append(Change(Area.CONSEQUENCE, target, reason, None, consent=Consent(word, reason)))

    percent = float(intent.inventory.required("fabric_max_change_percent"))
    if 100 * len(changed.difference(quarantine)) > percent * total:
        add("ports", MASS_CHANGE, tables_that_change(len(changed), total))
    if state.unreachable and not is_emergency:
        names = ", ".join(fold_hosts(state.unreachable))
        add(names, UNREACHABLE_MANAGER, f"{names} could not be read, and would take over with old files")


def tables_that_change(changed: int, total: int) -> str:
    if changed == 1:
        return f"the table of 1 of {count_of(total, 'port')} changes"
    return f"the tables of {changed:,} of {count_of(total, 'port')} change"


def _cuts_someone_off(intent: FabricIntent, master: ManagerState) -> bool:
    ports = [EndPort(port) for port in intent.request.quarantine]
    return master.tables_of(ports, after=False) != master.tables_of(ports)


def _require_master(intent: FabricIntent, state: FabricState) -> None:
    """Adds to the refusals if no manager would carry the plan out."""
    refusals = state.plans[state.master.name].refusals
    staying = [manager for manager in state.managers if not state.plans[manager.name].stops_manager]
    can_lead = (MASTER, STANDBY) if any(plan.stops_manager for plan in state.plans.values()) else (MASTER,)
    may_restart = RESTART in intent.request.consent or intent.request.action != "apply"
    stuck = [each for each in staying if each.state != STANDBY and each.name in state.hosts_in(Stage.RESTART)]
    comes_up = state.hosts_in(Stage.START) or (may_restart and stuck)
    if not comes_up and not any(manager.state in can_lead for manager in staying):
        states = [f"{manager.name} is {manager.state}" for manager in state.managers]
        states += [f"{name} is unreachable" for name in state.unreachable]
        refusals.append(
            f"no manager is master and stays so, so nothing could be applied or verified: {', '.join(states)}."
        )
    if intent.links_down and not (state.port_tables and state.has_master):
        refusals.append(f"{LINK_DOWN} needs a master, and a host or observer on the fabric.")
