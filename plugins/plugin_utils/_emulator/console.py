"""One login's command line: its modes, and which commands each of them takes."""

from __future__ import annotations

import re
from collections.abc import Callable

from .configure import CommandError, configure
from .show import show
from .switch import Switch


class Console:
    def __init__(self, switch: Switch, user: str, ask: Callable[[str], str]) -> None:
        """`ask` returns the answer to a command's question."""
        self.switch, self.user, self.ask = switch, user, ask
        self.mode: str | None = None
        self.is_enabled, self.pages = False, True

    @property
    def prompt(self) -> str:
        behaviour = self.switch.behaviour
        is_marked = behaviour.ha_group != "standalone" and self.switch.has_unsaved_changes
        return behaviour.prompt_style.format(
            star="* " if is_marked else "",
            host=self.switch.running.hostname,
            group=behaviour.ha_group,
            role=behaviour.ha_role,
            mode=f" ({self.mode})" if self.mode else "",
            sign="#" if self.is_enabled else ">",
        )

    def answer(self, line: str) -> str:
        """What the command prints. Logging out raises EOFError."""
        try:
            output = self._execute(line)
        except CommandError as error:
            output = f"% {error}"
        self.switch.after_command()
        return output

    def _execute(self, line: str) -> str:
        words = line.split()
        if line == "no cli session paging enable":
            self.pages = self.switch.behaviour.keeps_pager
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
