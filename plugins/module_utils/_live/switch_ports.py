"""Takes the link of a switch port down and brings it up."""

from __future__ import annotations

from dataclasses import dataclass

from .._formats.attributes import DISABLED, Route, as_disabling_request, physical_state
from .mad import PORT_INFO, Channel

_NO_CHANGE, _DOWN, _POLLING, _LINK_UP = 0, 1, 2, 5


@dataclass(frozen=True)
class SwitchPort:
    """The route must not lead over the port's own link. A port that does not answer is in no state."""

    channel: Channel
    route: Route
    number: int

    def is_disabled(self) -> bool:
        return self._states() == (_DOWN, DISABLED)

    def is_enabled(self) -> bool:
        states = self._states()
        return states is not None and states[1] != DISABLED

    def has_link(self) -> bool:
        states = self._states()
        return states is not None and states[0] != _DOWN and states[1] == _LINK_UP

    def disable(self) -> None:
        self._set(_NO_CHANGE, DISABLED)

    def enable(self) -> None:
        if not self.is_enabled():  # Polling would drop a link that is up.
            self._set(_NO_CHANGE, _POLLING)

    def restart_link(self) -> None:
        """It comes up again by itself, so an interrupted run cannot leave it down."""
        self._set(_DOWN, _NO_CHANGE)

    def _states(self) -> tuple[int, int] | None:
        info = self.channel.get(self.route, PORT_INFO, self.number)
        return (info[32] & 0x0F, physical_state(info)) if info else None

    def _set(self, logical: int, physical: int) -> None:
        if info := self.channel.get(self.route, PORT_INFO, self.number):
            request = bytearray(as_disabling_request(info))
            request[32] |= logical
            request[33] = physical << 4
            self.channel.set(self.route, PORT_INFO, self.number, bytes(request))
