"""The host's packages, where Ansible's package module would cost every run seconds, or cannot run."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..._live.libraries import library
from ..._model.errors import FabricError
from ..._system.processes import output_of

_PYTHON_OF_RHEL_8 = Path("/usr/libexec/platform-python3.6")


def uses_apt() -> bool:
    return shutil.which("apt-get") is not None and shutil.which("dpkg-query") is not None


def needs_dnf_command() -> bool:
    """Whether dnf's bindings are only for Python 3.6, on which ansible-core 2.17 and later run no module."""
    return _PYTHON_OF_RHEL_8.exists() and shutil.which("dnf") is not None


def install_with_dnf(names: Sequence[str], only_checks: bool) -> bool:
    """Whether anything was installed, or would be."""
    if not _dnf_has_work(names):
        return False
    if not only_checks:
        if (run := _dnf_install("--assumeyes", names)).returncode:
            raise _failure(run)
        if _dnf_has_work(names):
            raise FabricError(f"dnf reported success, but still has not installed all of {', '.join(names)}.")
    return True


def _dnf_has_work(names: Sequence[str]) -> bool:
    run = _dnf_install("--assumeno", names)
    if run.returncode and "Operation aborted." not in run.stderr:
        raise _failure(run)
    return bool(run.returncode)


def _dnf_install(answer: str, names: Sequence[str]) -> subprocess.CompletedProcess[str]:
    if flags := [name for name in names if name.startswith("-")]:
        raise FabricError(f"opensm_packages: {flags[0]!r} is not the name of a package.")
    return subprocess.run(
        ["dnf", "install", answer, *names],
        env={**os.environ, "LC_ALL": "C", "LANGUAGE": "C"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def _failure(run: subprocess.CompletedProcess[str]) -> FabricError:
    return FabricError(f"`{' '.join(run.args)}` failed: {' '.join((run.stderr or run.stdout).split())[-1000:]}")


def unconfirmed_packages(names: Iterable[str]) -> list[str]:
    """The names under which no package is installed. Those with a version, or of a group, may be met all the same."""
    if uses_apt():
        query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", "--"]
        return [name for name in names if output_of([*query, name]) != "installed"]
    return [name for name in names if output_of(["rpm", "--query", "--", name]) is None]


def has_libraries() -> bool:
    """Whether the ports can be read."""
    try:
        library("libibumad.so.3")
        library("libibmad.so.5")
    except FabricError:
        return False
    return True
