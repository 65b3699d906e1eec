"""What can go wrong on an emulated switch's terminal."""

import time
from dataclasses import dataclass, field

from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator.state import Behaviour
from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator.terminal import Terminal


@dataclass
class Quirks(Behaviour):
    """Tests may change these at any time."""

    delay: float = 0  # Seconds for each command.
    banner_delay: float = 0  # Seconds between the lines at login.
    piece_size: int = 0  # Output is sent in pieces of this many bytes.
    old_algorithms: bool = False
    garbles_invented_text: bool = False  # To show that the driver does not depend on it.


@dataclass
class Faults:
    cut_before: int | None = None  # The connection ends at the command with this index in `Switch.commands`,
    cut_after: int | None = None  # or once that has been carried out, without an answer.
    stays_away: bool = False  # The cut sets `is_away`.
    is_away: bool = False  # Connections are turned away.
    answers: dict = field(default_factory=dict)  # Commands that print this instead, and do nothing. None hangs.


class FaultyTerminal(Terminal):
    def greet(self, line):
        super().greet(line)
        time.sleep(self.switch.behaviour.banner_delay)

    def write(self, data):
        size = self.switch.behaviour.piece_size or len(data) or 1
        for start in range(0, len(data), size):
            super().write(data[start : start + size])

    def answer(self, line):
        faults, index = self.switch.faults, len(self.switch.commands) - 1
        if index == faults.cut_before:
            self._cut()
        time.sleep(self.switch.behaviour.delay)
        output = faults.answers[line] if line in faults.answers else super().answer(line)
        if index == faults.cut_after:
            self._cut()
        while output is None:
            self.receive()
        return output

    def _cut(self):
        self.switch.faults.is_away = self.switch.faults.stays_away
        raise EOFError
