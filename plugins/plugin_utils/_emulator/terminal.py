"""One login's terminal: banner, wizard, echo and the pager."""

from __future__ import annotations

import re
from copy import deepcopy
from typing import Any

from .console import Console
from .switch import Switch

_BANNER = ("Last login: Mon Mar 31 08:42:24 2025 from 127.0.0.1", "other state: ready", "", "NVIDIA Switch")
_PAGE_LINES = 23
_WRAP_COLUMN = 40


class Terminal:
    def __init__(self, switch: Switch, channel: Any, user: str) -> None:
        self.switch, self.channel, self.console = switch, channel, Console(switch, user, self.ask)
        self._typed = b""

    def run(self) -> None:
        """Serves the login, until EOFError or OSError ends it."""
        for line in _BANNER:
            self.greet(line)
        if self.switch.running.asks_wizard:
            self._wizard()
        while True:
            if line := " ".join(self.ask(f"\r{self.console.prompt}").split()):
                self.switch.note("command", line)
                if output := self.answer(line):
                    self._print(output.split("\n"))

    def greet(self, line: str) -> None:
        self.send(f"{line}\n")

    def answer(self, line: str) -> str:
        return self.console.answer(line)

    def send(self, text: str) -> None:
        self.write(text.replace("\n", "\r\n").encode())

    def write(self, data: bytes) -> None:
        self.channel.sendall(data)

    def ask(self, question: str, echoes: bool = True) -> str:
        self.send(question)
        while not (end := re.search(rb"\r\n?|\n", self._typed)):
            self.receive()
        line, self._typed = self._typed[: end.start()].decode(errors="replace"), self._typed[end.end() :]
        self.send(f"{line}\r\n" if echoes else "\n")
        return line

    def receive(self) -> None:
        received = self.channel.recv(4096)
        if not received:
            raise EOFError
        self._typed += received

    def _wizard(self) -> None:
        switch = self.switch
        self.send("\nConfiguration wizard\n\n")
        while self.ask("Do you want to use the wizard for initial configuration? ") != "no":
            self.send("Please answer 'yes' or 'no'.\n")
        self.ask("\nEnable password hardening: [yes] ")
        passwords: dict[str, str] = {}
        for account in ("admin", "monitor"):
            while account not in passwords:
                typed = self.ask(
                    f"New password for '{account}' account must be typed, please enter new password: ", False
                )
                if len(typed) >= switch.behaviour.shortest_password and typed == self.ask("Confirm: ", False):
                    passwords[account] = typed
                else:
                    self.send(switch.invented("This password will not do.") + "\n")
        switch.running.passwords, switch.running.asks_wizard = passwords, False
        switch.saved = deepcopy(switch.running)

    def _print(self, lines: list[str]) -> None:
        if not (self.console.pages or self.switch.behaviour.keeps_escapes):
            self.send("".join(f"{line}\n" for line in lines))
            return
        wrapped = [
            f"{line[:_WRAP_COLUMN]} \b{line[_WRAP_COLUMN:]}" if len(line) > _WRAP_COLUMN else line for line in lines
        ]
        size = _PAGE_LINES if self.console.pages else len(lines)
        self.send("\x1b[?1h\x1b=\r")
        for start in range(0, len(lines), size):
            page = wrapped[start : start + size]
            self.send("".join(f"{line}\n" for line in page))
            if len(lines) > size:
                is_last = start + size >= len(lines)
                self.send(
                    f"\x1b[7mlines {start + 1}-{start + len(page)}{f'/{len(lines)} (END)' * is_last} \x1b[27m\x1b[K"
                )
                self._wait_for_key(b"q" if is_last else b" ")
                self.send("\r\x1b[K")
        self.send("\r\x1b[K\x1b[?1l\x1b>")

    def _wait_for_key(self, key: bytes) -> None:
        while key not in self._typed:
            self.receive()
        self._typed = self._typed.partition(key)[2]
