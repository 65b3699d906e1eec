"""Who starts a run, and from which commit. Both are the controller's own word."""

from __future__ import annotations

import os
import pwd
import socket
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

# Each system's variables for the person who started the job. On GitHub, the first is who started it again.
_PEOPLE = {
    "GitHub Actions": ("GITHUB_TRIGGERING_ACTOR", "GITHUB_ACTOR"),
    "GitLab CI": ("GITLAB_USER_LOGIN",),
}
_COMMITS = ("GITHUB_SHA", "CI_COMMIT_SHA")
_GIT_SECONDS = 20


class Commit(NamedTuple):
    id: str | None
    has_uncommitted_changes: bool | None = None  # None where git was not asked, or did not answer.


def operator(task_vars: Mapping[str, Any]) -> str:
    """The person, and not the account that a runner or sudo gives them."""
    if name := task_vars.get("awx_user_name"):
        return f"{name} (AWX)"
    for system, variables in _PEOPLE.items():
        if name := next(filter(None, map(os.environ.get, variables)), None):
            return f"{name} ({system})"
    try:
        account = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # As in a container.
        account = f"uid {os.getuid()}"
    person = os.environ.get("SUDO_USER") or account
    return f"{person}@{socket.gethostname()}" + ("" if person == account else f" (sudo to {account})")


def commit_of(folder: Path, outputs: Path) -> Commit:
    """The HEAD of the folder's checkout, or else the CI job's commit. The folder of outputs is no change to it."""
    found = _git(folder, "rev-parse", "--show-toplevel", "HEAD")
    if found is None:
        return Commit(next(filter(None, map(os.environ.get, _COMMITS)), None))
    top, _newline, head = found.strip().rpartition("\n")
    outputs, paths = outputs.resolve(), [":/"]
    if outputs.is_relative_to(top) and not folder.resolve().is_relative_to(outputs):
        paths.append(f":(top,exclude,literal){outputs.relative_to(top)}")
    status = _git(folder, "status", "--porcelain", "--untracked-files=normal", "--", *paths)
    return Commit(head, None if status is None else bool(status))


def _git(folder: Path, *words: str) -> str | None:
    """What git prints, or None if it is missing or fails. It writes nothing to the checkout."""
    command = ["git", "--no-optional-locks", "-C", str(folder), *words]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=_GIT_SECONDS)
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout)
