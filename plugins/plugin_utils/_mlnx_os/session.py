"""The command shell of one switch: logging in, modes, errors, questions, and coming back after a reset."""

from __future__ import annotations

import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from ...module_utils._mlnx_os.shell import RefusedError
from ...module_utils._model.errors import FabricError, located
from .ssh_login import RejectedError, SshLogin
from .ssh_target import ADMIN, Settings, SshTarget, UnreachedError
from .terminal import CONFIRMATION, Prompt, Screen

_COMMAND = re.compile(r"[A-Za-z0-9_ ./:-]+")  # No line end, `?`, `|`, quote or control character.
_WIZARD = re.compile(
    r"(?:(?P<decline>wizard for initial configuration\?|password hardening: \[\w+\])"
    r"|password for '(?P<account>\w+)' account.*:|Confirm:) ?$"
)
_WIZARD_ANSWERED = (
    "The first-login questions were answered: admin has the inventory's password, monitor has a random one, and "
    "password hardening is off."
)
_MOST_QUESTIONS = 6
_LONGEST_SHUTDOWN = 120


class Session:
    """Logs in when first needed, and again after a lost connection. It never sends a command twice."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._has_answered_wizard = False
        self._login: SshLogin | None = None
        self._prompt: Prompt | None = None
        self._rejected: set[tuple[str | None, str | None]] = set()

    @property
    def _open_login(self) -> SshLogin:
        if not self._login:
            raise FabricError("the connection to the switch has closed. Run again.")
        return self._login

    def open(self, first_login: bool = False) -> dict[str, Any]:
        """The login's `notices`, and whether it `changed` the switch.

        `first_login` allows the factory password and the wizard.
        """
        notices, self._has_answered_wizard = [], False
        if not (self._login and self._login.is_open):
            passwords = [self.settings.password]
            if first_login and not self._why_no_first_login():
                passwords.append(self.settings.factory_password)
            try:
                notices = self._log_in(passwords, first_login)
            except FabricError as error:
                error.result["connected"] = False
                raise
        return {"notices": notices, "changed": self._has_answered_wizard}

    def about(self) -> dict[str, Any]:
        self.open()
        return {
            **cast(Prompt, self._prompt)._asdict(),
            "address": self._open_login.address,
            "state_dir": self.settings.state_dir,
            "run_dir": self.settings.run_dir,
            "why_no_reset": self._why_no_first_login(),
        }

    def show(self, command: str) -> str:
        self.open()
        return self._run(command)

    def configure(self, command: str) -> str:
        self._enter_config_mode()
        return self._run(command, confirms=lambda question: "reboot" not in question)

    def wipe(self, command: str, timeout: float) -> list[str]:
        """Notices for the operator, after a command that wipes and reboots the switch, and the first login then."""
        self._enter_config_mode()
        old_fingerprint, target = self._open_login.fingerprint, SshTarget(self.settings)
        confirmed = []

        def confirms(question: str) -> bool:
            confirmed.append(question)
            return True

        try:
            self._run(command, confirms)
        except UnreachedError:
            if not confirmed:
                raise
        self.close()
        self._rejected.clear()
        deadline = time.monotonic() + timeout
        # The old system may take logins for a while yet, and would count the factory password as a failure.
        _poll(lambda: not target.answers(), time.monotonic() + min(timeout / 2, _LONGEST_SHUTDOWN))
        notices: list[str] = []

        def is_back() -> bool:
            with suppress(UnreachedError):
                notices.extend(self._log_in([self.settings.factory_password, self.settings.password], True))
            return self._login is not None

        with located("after the reset"):
            if not _poll(is_back, deadline):
                raise FabricError(
                    f"the switch did not come back within {timeout:g} s. Look at its console and its management "
                    "address, and run again with the same consent."
                )
        if self._open_login.fingerprint != old_fingerprint:
            notices.append(f"The host key changed from {old_fingerprint} to {self._open_login.fingerprint}.")
        return notices

    def close(self) -> None:
        if self._login:
            self._login.close()
        self._login = self._prompt = None

    def _why_no_first_login(self) -> str | None:
        if self.settings.user != ADMIN:
            return f"it deletes the account {self.settings.user}. Connect as {ADMIN}"
        if not self.settings.password or not self.settings.password.isprintable():
            return "it deletes SSH keys, and the switch then demands a new password. Set ansible_password, on one line"
        return None

    def _log_in(self, passwords: list[str | None], first_login: bool) -> list[str]:
        self.close()
        target = SshTarget(self.settings)
        for password in passwords:
            if (password, self.settings.private_key_file) in self._rejected:
                continue
            try:
                self._login = SshLogin(target, self.settings, password)
            except RejectedError:
                self._rejected.add((password, self.settings.private_key_file))
                continue
            try:
                return self._prepare(first_login, password)
            except FabricError:
                self.close()
                raise
        message = (
            f"{target.name} rejected the password or key of {self.settings.user}. It is not tried again in this run, "
            "because failed logins lock the account. Check ansible_user and ansible_password."
        )
        if not first_login:
            message += (
                " A switch that was just reset has its factory password, which only a module with allow_reset tries, "
                "or the role switch with switch_allow_reset."
            )
        raise FabricError(message)

    def _prepare(self, first_login: bool, password_used: str | None) -> list[str]:
        with located("at login"):
            screen = self._exchange(None, _WIZARD)
            notices = []
            if not screen.prompt():
                if not first_login or self._why_no_first_login():
                    raise FabricError(
                        "the switch has no configuration yet, and asks its first-login questions. Answer them over "
                        f"ssh, or split ports as {ADMIN} with ansible_password and allow_reset, outside check mode."
                    )
                notices = self._answer_wizard(screen)
                self._rejected.clear()  # The password that was just rejected is now the right one.
            if not notices and password_used != self.settings.password:
                notices = [f"{ADMIN} has the factory password, and the switch did not ask for a new one. Change it."]
        self._run("no cli session paging enable")
        self._run("enable")
        return notices

    def _answer_wizard(self, screen: Screen) -> list[str]:
        answer, accounts = "", []
        for _question in range(_MOST_QUESTIONS):
            question = _WIZARD.search(screen.last)
            if not question or question["account"] in accounts:
                break
            if question["decline"]:
                answer = "no"
            elif account := question["account"]:
                accounts.append(account)
                answer = str(self.settings.password) if account == ADMIN else f"Aa1-{secrets.token_hex(12)}"
            try:
                screen = self._exchange(answer, _WIZARD)
            except UnreachedError:  # Its message quotes output, which could be the echo of a password.
                raise UnreachedError("the first-login questions broke off.") from None
        if not screen.prompt():
            raise FabricError("the switch did not accept ansible_password as its new password. Try a stronger one.")
        self._has_answered_wizard = ADMIN in accounts
        return [_WIZARD_ANSWERED] if self._has_answered_wizard else []

    def _enter_config_mode(self) -> None:
        self.open()
        if self._prompt and self._prompt.mode not in (None, "config"):  # A split can end in interface mode.
            self._run("exit")
        if self._prompt and not self._prompt.mode:
            self._run("configure terminal")

    def _run(self, command: str, confirms: Callable[[str], bool] = lambda question: False) -> str:
        if not _COMMAND.fullmatch(command):
            raise FabricError(f"{command!r} was not sent: commands may hold only letters, digits, spaces and _ . / : -")
        with located(f"`{command}`"):
            screen = self._exchange(command, CONFIRMATION)
            lines = screen.lines[1:]  # After the echo.
            if question := CONFIRMATION.search(screen.last):
                asked = " ".join([*lines, screen.last]).strip()
                if not confirms(asked):
                    self.close()
                    raise FabricError(f"the switch asked {asked!r}, which was not expected and not answered.")
                lines += self._exchange(question[1]).lines[1:]
            if errors := [line for line in lines if line.startswith("%")]:
                raise RefusedError(f"the switch answered: {' '.join(errors)}")
        return "\n".join(lines)

    def _exchange(self, line: str | None, question: re.Pattern[str] | None = None) -> Screen:
        def is_complete(screen: Screen) -> bool:
            if line is not None and not screen.lines:  # The echo has not ended.
                return False
            if question and question.search(screen.last):
                return True
            return screen.prompt(self._prompt) is not None

        try:
            screen = self._open_login.exchange(line, is_complete, self.settings.command_timeout)
        except FabricError:
            self.close()  # A late answer would be taken for the next command's.
            raise
        self._prompt = screen.prompt(self._prompt) or self._prompt
        return screen


def _poll(ask: Callable[[], bool], deadline: float) -> bool:
    pause = 0.05
    while not (answer := ask()) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 1.5, 5)
    return answer
