"""One login's terminal: banner, wizard, prompts, modes and the pager."""

import re
import time
from copy import deepcopy

from support.mlnx_os.configure import CommandError, configure
from support.mlnx_os.show import show

_PAGE_LINES = 23
_WRAP_COLUMN = 40


class Shell:
    def __init__(self, switch, channel, user):
        self.switch, self.channel, self.user = switch, channel, user
        self.behaviour = switch.behaviour
        self.mode, self.is_enabled, self.pages = None, False, True
        self._typed = b""

    def run(self):
        for line in ("Last login: Mon Mar 31 08:42:24 2025 from 127.0.0.1", "other state: ready", "", "NVIDIA Switch"):
            self.send(f"{line}\n")
            time.sleep(self.behaviour.banner_delay)
        if self.switch.running.asks_wizard:
            self._wizard()
        while True:
            if line := " ".join(self.ask(f"\r{self._prompt()}").split()):
                self._answer(line)

    def send(self, text):
        data = text.replace("\n", "\r\n").encode()
        size = self.behaviour.piece_size or len(data) or 1
        for start in range(0, len(data), size):
            self.channel.sendall(data[start : start + size])

    def ask(self, question, echoes=True):
        self.send(question)
        while not (end := re.search(rb"\r\n?|\n", self._typed)):
            self._receive()
        line, self._typed = self._typed[: end.start()].decode(), self._typed[end.end() :]
        self.send(f"{line}\r\n" if echoes else "\n")
        return line

    def _receive(self):
        received = self.channel.recv(4096)
        if not received:
            raise EOFError
        self._typed += received

    def _prompt(self):
        is_marked = self.behaviour.ha_group != "standalone" and self.switch.has_unsaved_changes
        return self.behaviour.prompt_style.format(
            star="* " if is_marked else "",
            host=self.switch.running.hostname,
            group=self.behaviour.ha_group,
            role=self.behaviour.ha_role,
            mode=f" ({self.mode})" if self.mode else "",
            sign="#" if self.is_enabled else ">",
        )

    def _wizard(self):
        self.send("\nConfiguration wizard\n\n")
        while self.ask("Do you want to use the wizard for initial configuration? ") != "no":
            self.send("Please answer 'yes' or 'no'.\n")
        self.ask("\nEnable password hardening: [yes] ")
        passwords = {}
        for account in ("admin", "monitor"):
            while account not in passwords:
                typed = self.ask(
                    f"New password for '{account}' account must be typed, please enter new password: ", False
                )
                if len(typed) >= self.behaviour.shortest_password and typed == self.ask("Confirm: ", False):
                    passwords[account] = typed
                else:
                    self.send(self.switch.invented("This password will not do.") + "\n")
        self.switch.running.passwords, self.switch.running.asks_wizard = passwords, False
        self.switch.saved = deepcopy(self.switch.running)

    def _answer(self, line):
        faults, index = self.switch.faults, self.switch.record(line)
        if index == faults.cut_before:
            self.switch.cut()
        time.sleep(self.behaviour.delay)
        try:
            output = faults.answers[line] if line in faults.answers else self._execute(line)
        except CommandError as error:
            output = f"% {error}"
        self.switch.after_command()
        if index == faults.cut_after:
            self.switch.cut()
        while output is None:
            self._receive()
        if output:
            self._print(output.split("\n"))

    def _execute(self, line):
        words = line.split()
        if line == "no cli session paging enable":
            self.pages = self.behaviour.keeps_pager
        elif line in ("en", "enable"):
            self.is_enabled = True
        elif re.fullmatch(r"conf\w* t\w*", line) and self.is_enabled and self.user == "admin":
            self.mode = "config"
        elif line == "exit":
            if not self.mode:
                raise EOFError
            self.mode = None if self.mode == "config" else "config"
        elif words[0] == "show" and words[1:]:
            is_allowed = self.is_enabled or words[1] not in ("ib", "running-config")
            if not is_allowed or (output := show(self.switch, " ".join(words[1:]))) is None:
                raise CommandError(f'Unrecognized command "{words[1]}".')
            return output
        elif self.mode != "config" or not configure(self, line):
            raise CommandError(f'Unrecognized command "{words[0]}".')
        return ""

    def _print(self, lines):
        if not (self.pages or self.behaviour.keeps_escapes):
            self.send("".join(f"{line}\n" for line in lines))
            return
        wrapped = [
            f"{line[:_WRAP_COLUMN]} \b{line[_WRAP_COLUMN:]}" if len(line) > _WRAP_COLUMN else line for line in lines
        ]
        size = _PAGE_LINES if self.pages else len(lines)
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

    def _wait_for_key(self, key):
        while key not in self._typed:
            self._receive()
        self._typed = self._typed.partition(key)[2]
