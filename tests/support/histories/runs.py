"""Runs of the playbooks from a checkout, which can be interrupted."""

import fcntl
import os
import re
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from support.histories.checkout import Checkout
from support.histories.tables import HOSTS
from support.sites import Site

_HEADLINE = re.compile(r"(?m)^Plan \w+: (.*)")


@dataclass
class Outcome:
    action: str
    git: Checkout
    consent: list
    status: int
    output: str
    verdict: Optional[dict]

    @property
    def was_killed(self):
        return self.status == -signal.SIGKILL

    @property
    def went_ahead(self):
        """Whether it got past the check of its plan."""
        return self.action == "apply" and (self.was_killed or "Carry it out" in self.output)

    @property
    def counted(self):
        """The number of hosts whose tables change, by the printed plan."""
        headline = _HEADLINE.search(self.output)[1]
        if count := re.search(r"tables? of (\d+) of \d+ ports?", headline):
            return int(count[1])
        ranges = re.findall(r"(\d{4})(?:-(\d{4}))?", " ".join(re.findall(r"node(?:\d+|\[.*?\])", headline)))
        return sum(int(last or first) - int(first) + 1 for first, last in ranges) + headline.count("0x0002c903")


class _KilledError(Exception):
    """A killed run leaves nothing for `Site.run` to read."""


class Desk(Site):
    """Where one person runs the playbooks."""

    def __init__(self, folder, lab):
        super().__init__(folder, lab)
        self._whole_topology = self.topology_file.read_text()
        self.environment["TMPDIR"] = str(folder)

    def play(self, action, git, consent=(), once_planned=None, **variables):
        """How the run ended. `once_planned` gets the process and the plan's headline, if a plan is printed."""
        self.variables, self._once_planned = git.variables(), once_planned
        unknown = [name for name in HOSTS if name not in git.known]
        self.topology_file.write_text(
            re.sub(rf'  "(?:{"|".join(unknown)})":\n    - .*\n', "", self._whole_topology),
        )
        with suppress(_KilledError):
            self.run(action, fails=None, fabric_allow=list(consent), opensm_timeout=45, **variables)
        verdict = self.output("verdict.json") if (self.folder / ".plan" / "verdict.json").exists() else None
        return Outcome(action, git, list(consent), self._status, self._output, verdict)

    def _execute(self, command, environment, _before_writing):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self._output = ""
        with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
            try:
                for line in process.stdout:
                    self._output += line
                    if self._once_planned and (headline := _HEADLINE.match(line)):
                        hook, self._once_planned = self._once_planned, None
                        hook(process, headline[1])
            except BaseException:
                kill_run(process)
                raise
        self._status = process.returncode
        if self._status == -signal.SIGKILL:
            raise _KilledError
        return self._status, self._output


def kill_run(process):
    """Kills it with its workers and modules, which leave its process group."""
    if process.poll() is None:
        for pid in _stop_family(process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def _stop_family(pid):
    """The process and its descendants. Each is stopped first, so that it has no more children."""
    children = []
    with suppress(OSError):
        os.kill(pid, signal.SIGSTOP)
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")).split()
    return [pid, *(member for child in children for member in _stop_family(int(child)))]


@contextmanager
def writes_held(managers):
    """Yields a function that lets runs write to these managers. They can plan meanwhile."""
    with ExitStack() as locks:
        for manager in managers:
            descriptor = os.open(manager.folder, os.O_RDONLY)
            locks.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield locks.close
