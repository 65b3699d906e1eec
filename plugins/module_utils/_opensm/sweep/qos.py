"""Proves after a sweep that a daemon's QoS settings are in force."""

from __future__ import annotations

from typing import Any

from ..._contract.silent_ports import BEFORE_VERDICT, SilentPorts
from ..._formats.partitions.reading import read
from ..._formats.qos.reading import read_policy
from ..._live.discovery import collect_replies
from ..._model.errors import FabricError
from ..._system.files import read_file
from ..daemon.access import access_of_daemon
from ..daemon.installation import Installation
from ..daemon.log import Log
from ..daemon.qos_options import has_qos, options_in_force, policy_path
from ..daemon.running_state import RunningState
from .qos_check import QosCheck
from .qos_terms import QosExpectation, QosResult
from .sweep import Sweep

_DROPPED = r"ERR AC(?:0[345]|1[0-3]): .*"


class QosWatch:
    """Make it before the signal. OpenSM sets QoS up after routing, so the sweep must then run to its end."""

    def __init__(
        self, opensm: Installation, state: RunningState, timeout: float, silent: SilentPorts = BEFORE_VERDICT
    ) -> None:
        self._opensm, self._state, self._timeout, self._silent = opensm, state, timeout, silent
        self._options = options_in_force(state)
        self.is_on = has_qos(self._options)
        self.path = policy_path(opensm, self._options, state)
        self._log = Log.from_now(state)

    def look(self, with_lanes: bool = True) -> tuple[QosResult, bool]:
        """What the ports show, and whether the policy file is one of ours."""
        state, dialect = self._state, self._opensm.dialect()
        conf = read_policy(read_file(self.path), dialect.highest_rate)
        access = access_of_daemon(state)
        check = QosCheck(access, collect_replies(access), self._options, self._timeout)
        check.paths(conf, read(read_file(self._opensm.partitions_of(state)), dialect))
        if with_lanes:
            check.lanes()
        return check.result, conf.is_ours

    def confirm(self, swept: dict[str, Any], expectation: QosExpectation) -> dict[str, Any]:
        """A sweep's result, with what was verified of QoS."""
        if not self.is_on or swept["sm_state"] != "master":
            return swept
        if self.path in expectation.new_files and (complaints := self._log.matches(_DROPPED)):
            raise FabricError(f"OpenSM dropped {self.path}: {complaints[0][0]}.", cause="rejected", **swept)
        result, is_ours = self.look(expectation.with_lanes)
        if result.qos_mismatches and not (expectation.is_asked_for or is_ours):
            warning = f"QoS is not as OpenSM's files say. {result.explain()}"
            return {**swept, **vars(result), "warnings": [*swept["warnings"], warning]}
        if result.qos_mismatches:
            # Packets get lost, and the rules of a policy that OpenSM dropped leak into the next one that it loads.
            again = Sweep(self._opensm, self._state, self._timeout, self._silent).run(to_the_end=True)
            swept = {**swept, **vars(again), "signals_sent": swept["signals_sent"] + again.signals_sent}
            result = self.look(expectation.with_lanes)[0] if again.sm_state == "master" else QosResult()
        if result.qos_mismatches:
            raise FabricError(
                f"after two sweeps, QoS is not as OpenSM's files say. {result.explain()}",
                cause="mismatch",
                **swept,
                **vars(result),
            )
        return {**swept, **vars(result)}
