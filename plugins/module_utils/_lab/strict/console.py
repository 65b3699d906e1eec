"""The strict lab's console. It has a few commands of its own, and hands the others to ibsim."""

from __future__ import annotations

import os
import re

from .agents import Device
from .falsehoods import Falsehood
from .traffic import Traffic
from .wiring import Wiring

_USAGE = {
    "hang": 'Hang "NODE"',
    "wake": 'Wake "NODE"',
    "powercycle": 'PowerCycle "NODE"',
    "latency": "Latency MILLISECONDS",
    "timeout": "Timeout MILLISECONDS",
    "falsify": 'Falsify "NODE" ATTRIBUTE OFFSET HEX [program=NAME] [modifier=N] [times=N], or Falsify off',
}


class Console:
    def __init__(self, wiring: Wiring, traffic: Traffic, typed: int, simulator: int) -> None:
        self._wiring, self._traffic, self._typed, self._simulator = wiring, traffic, typed, simulator
        self._unfinished = b""

    def read(self) -> None:
        *lines, self._unfinished = (self._unfinished + os.read(self._typed, 4096)).split(b"\n")
        for line in lines:
            os.write(self._simulator, os.fsencode(self._translate(os.fsdecode(line)) + "\n"))

    def _translate(self, line: str) -> str:
        """What ibsim gets for the line. It copies comments to its log, so the answers are comments."""
        command, *words = line.split() or [""]
        command = command.lower()
        if command not in _USAGE:
            return line
        try:
            return self._run(command, words)
        except KeyError:
            return f"# {command}: no such node. ports.json has each port's node_id."
        except ValueError:
            return f"# usage: {_USAGE[command]}"

    def _run(self, command: str, words: list[str]) -> str:
        if command == "falsify":
            self._traffic.falsehoods = [] if words == ["off"] else [*self._traffic.falsehoods, self._falsehood(words)]
            return "# done"
        (word,) = words
        if command == "latency":
            self._traffic.latency = _seconds(word)
        elif command == "timeout":
            self._traffic.timeout = _seconds(word)
        elif command == "powercycle":
            device = self._device(word)
            device.lose_power()
            return f'Clear "{device.name}"\nReLink "{device.name}"\n# done'
        else:
            self._device(word).is_hung = command == "hang"
        return "# done"

    def _device(self, word: str) -> Device:
        """The node of "NODE" or "NODE"[PORT]."""
        return self._wiring.devices[re.sub(r"\[\d+\]$", "", word).strip('"')]

    def _falsehood(self, words: list[str]) -> Falsehood:
        node, attribute, offset, value, *limits = words
        falsehood = Falsehood(self._device(node), int(attribute, 0), int(offset, 0), bytes.fromhex(value))
        if not 0 <= falsehood.offset <= 64 - len(falsehood.value):
            raise ValueError
        for name, setting in (limit.split("=") for limit in limits):
            if name == "program":
                falsehood.program = setting
            elif name == "modifier":
                falsehood.modifier = int(setting, 0)
            elif name == "times":
                falsehood.times = int(setting)
            else:
                raise ValueError
        return falsehood


def _seconds(milliseconds: str) -> float:
    if not re.fullmatch("[0-9]{1,5}", milliseconds):
        raise ValueError
    return int(milliseconds) / 1000
