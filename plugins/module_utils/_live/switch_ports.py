"""Takes the link of a switch port down and brings it up."""

from __future__ import annotations

from dataclasses import dataclass

from .._formats.attributes import Route
from .._formats.port_info import (
    ACTIVE,
    DISABLED,
    DOWN,
    LINK_UP,
    NO_CHANGE,
    POLLING,
    PortInfo,
    logical_state,
    physical_state,
    with_states,
)
from .._model.errors import FabricError
from .._system.waiting import wait_for
from .mad import PORT_INFO, Channel

TRAINING_SECONDS = 60  # The fastest links take the longest to come up.


@dataclass(frozen=True)
class SwitchPort:
    """The route must not lead over the port's own link. A port that does not answer is in no state."""

    channel: Channel
    route: Route
    number: int

    def is_down(self) -> bool:
        states = self._states()
        return states is not None and states[0] == DOWN

    def is_active(self) -> bool:
        states = self._states()
        return states is not None and states[0] == ACTIVE

    def is_enabled(self) -> bool:
        states = self._states()
        return states is not None and states[1] != DISABLED

    def has_link(self) -> bool:
        states = self._states()
        return states is not None and states[0] != DOWN and states[1] == LINK_UP

    def disable(self, name: str, seconds: float) -> None:
        """Returns once the switch reports the port disabled."""

        def is_disabled() -> bool:
            self._set(NO_CHANGE, DISABLED)  # Each time, since the packet can be lost.
            return self._is_disabled()

        if not wait_for(is_disabled, min(seconds, TRAINING_SECONDS), 0.5, lambda: f"{name} to be disabled"):
            raise FabricError(f"{name} did not report itself disabled.", cause="mismatch")

    def enable(self) -> None:
        if not self.is_enabled():  # Polling would drop a link that is up.
            self._set(NO_CHANGE, POLLING)

    def restart_link(self) -> None:
        """It comes up again by itself, so an interrupted run cannot leave it down."""
        self._set(DOWN, NO_CHANGE)

    def _is_disabled(self) -> bool:
        states = self._states()
        return states is not None and states[1] == DISABLED

    def _states(self) -> tuple[int, int] | None:
        info = self.channel.get(self.route, PORT_INFO, self.number)
        return (logical_state(info), physical_state(info)) if info else None

    def _set(self, logical: int, physical: int) -> None:
        """Writes back what was just read. A switch's M_Key is that of its port 0, which is only read."""
        own_port = self.channel.get(self.route, PORT_INFO, 0)
        if not own_port:
            return
        modifier = PortInfo(own_port, own_port).modifier(self.number)
        if info := self.channel.get(self.route, PORT_INFO, modifier):
            self.channel.set(self.route, PORT_INFO, modifier, with_states(info, logical, physical))
