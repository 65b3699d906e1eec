"""Takes the link of a switch port down and brings it up."""

from __future__ import annotations

from dataclasses import dataclass

from .._formats.attributes import Route
from .._formats.port_info import DISABLED, DOWN, LINK_UP, NO_CHANGE, POLLING, logical_state, physical_state, with_states
from .mad import PORT_INFO, Channel


@dataclass(frozen=True)
class SwitchPort:
    """The route must not lead over the port's own link. A port that does not answer is in no state."""

    channel: Channel
    route: Route
    number: int

    def is_disabled(self) -> bool:
        return self._states() == (DOWN, DISABLED)

    def reports_disabled(self) -> bool:
        """Its link need not be down yet."""
        states = self._states()
        return states is not None and states[1] == DISABLED

    def is_enabled(self) -> bool:
        states = self._states()
        return states is not None and states[1] != DISABLED

    def has_link(self) -> bool:
        states = self._states()
        return states is not None and states[0] != DOWN and states[1] == LINK_UP

    def disable(self) -> None:
        self._set(NO_CHANGE, DISABLED)

    def enable(self) -> None:
        if not self.is_enabled():  # Polling would drop a link that is up.
            self._set(NO_CHANGE, POLLING)

    def restart_link(self) -> None:
        """It comes up again by itself, so an interrupted run cannot leave it down."""
        self._set(DOWN, NO_CHANGE)

    def _states(self) -> tuple[int, int] | None:
        info = self.channel.get(self.route, PORT_INFO, self.number)
        return (logical_state(info), physical_state(info)) if info else None

    def _set(self, logical: int, physical: int) -> None:
        if info := self.channel.get(self.route, PORT_INFO, self.number):
            self.channel.set(self.route, PORT_INFO, self.number, with_states(info, logical, physical))
