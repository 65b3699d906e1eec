"""Waits until OpenSM has routed, and proves that no port has lost its routes."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from ..._contract.change import UNROUTED
from ..._contract.port_tables import Routes
from ..._contract.silent_ports import LastingSilence
from ..._formats.attributes import Subnet
from ..._live.discovery import discover_subnet
from ..._live.mad import Access
from ..._live.reachability import NO_RECORDS, read_routes
from ..._model.errors import FabricError
from ..._model.routes import Forwarding
from ..._model.values import format_guid
from ..._system.files import locked, make_own_folder, own_file, read_file, write_own_file
from ..._system.parameters import Result
from ..._system.waiting import wait_for
from ..daemon.routing_engine import routing_failure
from ..daemon.running_state import RunningState
from ..route_around.route_counts import name_ports
from .silence import answering

_PAUSE_SECONDS = 2
_LOCK_SECONDS = 10
_LASTING_SECONDS, _REREAD_SECONDS = 10, 0.2
_SWEEPS_AFTER_LOSS = 2
_RECORDS_SECONDS = 15  # A master that is routing does not answer. One that answers without records is not busy.


@dataclass
class SettledRoutes:
    subnet: Subnet
    routes: Routes
    forwarding: Forwarding

    def has_links_of(self, other: SettledRoutes) -> bool:
        """Whether no link has come, gone or become active between the two readings."""
        ours, theirs = self.subnet, other.subnet
        return ours.inactive == theirs.inactive and ours.topology.cables() == theirs.topology.cables()


def settled_routes(
    access: Access, seconds: float, master: RunningState | None = None, subnet: Subnet | None = None
) -> SettledRoutes:
    """The routes once they are whole, or stay as they are, or `master` has logged that it cannot route."""
    readings: list[SettledRoutes] = []
    silence = LastingSilence()
    patient_until = time.monotonic() + _RECORDS_SECONDS

    def is_settled() -> bool:
        earlier = readings.pop().routes if readings else None
        if subnet and not earlier:
            walked = subnet
        else:  # Only a whole walk may show that routes are missing.
            walked = discover_subnet(access, known_silent=() if earlier and earlier.has_paths else silence.sockets)
        silence.note(walked.silent_sockets)
        readings.append(SettledRoutes(walked, *read_routes(access, walked)))
        routes = readings[0].routes
        if routes.has_paths:
            return not routes.problem or routes == earlier
        if routes.problem == NO_RECORDS and time.monotonic() > patient_until:
            return True
        if master and (reason := routing_failure(master)):
            readings[0].routes = routes._replace(problem=f"{routes.problem}. OpenSM's log says: {reason}")
            return True
        return False

    wait_for(is_settled, seconds, _PAUSE_SECONDS, lambda: "OpenSM to route")
    return readings[0]


@dataclass
class RouteProof:
    """What was amiss before a change, and so is not held against it."""

    unreachable: Collection[int] = ()
    gaps: dict[int, int] | None = None  # By port: the routes from other hosts that do not arrive. None allows any.
    ports: Collection[int] | None = None  # Those that were there. None where nothing was read before.

    @classmethod
    def before_change(cls, access: Access, config_file: Path | None, allows_gaps: bool) -> RouteProof:
        """Some engines leave gaps between hosts by design. A manager records them, so that a revert to them passes."""
        routes, forwarding = read_routes(access, discover_subnet(access))
        if not routes.has_paths:  # Nothing worked, so whatever reaches every port is better.
            return cls()
        if allows_gaps:
            return cls(routes.unreachable, None, routes.ports)
        record = own_file(config_file, f"route-gaps-{format_guid(access.port.guid)}.json") if config_file else None
        gaps = _recorded_gaps(record) if record else {}
        found = {port: count for port, count in forwarding.usage().unreachable.items() if count > gaps.get(port, 0)}
        if record and found and not routes.problem:
            make_own_folder(record.parent)
            with locked([record], _LOCK_SECONDS):
                write_own_file(record, json.dumps({**gaps, **found}).encode())
        return cls(routes.unreachable, {**gaps, **found}, routes.ports)

    @classmethod
    def from_json(cls, text: str) -> RouteProof:
        proof = cls(**json.loads(text))
        if proof.gaps:
            proof.gaps = {int(port): count for port, count in proof.gaps.items()}
        return proof

    def confirm(
        self,
        access: Access,
        seconds: float,
        master: RunningState | None = None,
        sweep: Callable[[], object] | None = None,
    ) -> Result:
        """How many ports are reachable. A lasting loss of routes fails with the cause `unrouted`.

        A link that has just come or gone costs routes until the next sweep. So after a loss the fabric is read again,
        until one reading shows no loss and has every port that had one. OpenSM stops sweeping on the traps of a
        switch that has sent ten in a row. So `sweep` is called twice, and again whenever a link is seen to change.
        """
        now = settled_routes(access, seconds, master)
        doubted, message = self._loss(access, now)
        sweeps_due = _SWEEPS_AFTER_LOSS

        def is_mended() -> bool:
            nonlocal now, message, sweeps_due
            if sweep and sweeps_due:
                sweeps_due -= 1
                _sweep_after(message, sweep)
            earlier, now = now, _present_routes(access, seconds, master)
            if not now.has_links_of(earlier):
                sweeps_due = max(1, sweeps_due)
            lost, latest = self._loss(access, now)
            doubted.update(lost)
            message = latest or message
            return not lost and doubted.issubset(now.routes.ports)

        if doubted and not wait_for(is_mended, min(seconds, _LASTING_SECONDS), _REREAD_SECONDS):
            if not doubted.issubset(now.routes.ports):
                message += (
                    " A host then lost its link before its routes could be proved. If it was rebooting, run again."
                )
            raise FabricError(message, cause=UNROUTED)
        return {"ports_reachable": len(now.routes.ports) - len(now.routes.unreachable)}

    def _loss(self, access: Access, now: SettledRoutes) -> tuple[set[int], str]:
        """The ports that have lost routes, and a message if there are any. A fabric without paths fails at once."""
        if not now.routes.has_paths:
            raise FabricError(f"OpenSM has not routed the fabric: {now.routes.problem}.", cause=UNROUTED)
        unreachable = self._among_earlier_ports(set(now.routes.unreachable).difference(self.unreachable))
        if lost := answering(access, now.subnet, unreachable):
            return set(lost), f"the master no longer reaches {name_ports(now.subnet, lost)}: {now.routes.problem}."
        if self.gaps is not None:
            gaps = now.forwarding.usage(among=self.ports).unreachable  # A new host would add to every count.
            worse = {port for port, count in gaps.items() if count > self.gaps.get(port, 0)}
            if lost := answering(access, now.subnet, worse):
                return set(lost), (
                    f"some hosts no longer have a route to {name_ports(now.subnet, lost)}. If that is meant, add "
                    "route-gaps to fabric_waive."
                )
        return set(), ""

    def _among_earlier_ports(self, ports: set[int]) -> set[int]:
        return ports if self.ports is None else ports.intersection(self.ports)


def _sweep_after(loss: str, sweep: Callable[[], object]) -> None:
    """If the sweep fails, the loss stands."""
    try:
        sweep()
    except FabricError as error:
        raise FabricError(f"{loss} One more sweep failed: {error}", cause=UNROUTED) from None


def _present_routes(access: Access, seconds: float, master: RunningState | None) -> SettledRoutes:
    """The routes at once, before a link can flap again. Only a master that gives no paths is waited for."""
    now = settled_routes(access, 0, master)
    return now if now.routes.has_paths else settled_routes(access, seconds, master)


def _recorded_gaps(record: Path) -> dict[int, int]:
    try:
        return {int(port): int(count) for port, count in json.loads(read_file(record) or "{}").items()}
    except (AttributeError, TypeError, ValueError):
        return {}  # Without the record, the proof is only stricter.
