"""Runs the programs of infiniband-diags, which only `selfcheck` needs."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence

from ansible.module_utils.common.process import get_bin_path

from .._formats.attributes import Route
from .._model.errors import FabricError
from .local_ports import LocalPort

TOOLS = ("ibnetdiscover", "smpquery", "sminfo", "saquery")
_MOST_SECONDS = 900  # ibnetdiscover waits 4 s for each silent port, two at a time.
_NO_ANSWER = re.compile(r"query failed|failed: query|Query SA failed|Query result returned")


def ask_tool(tool: str, arguments: Sequence[object], port: LocalPort, m_key: int = 0) -> str | None:
    """What the tool prints, or None if the fabric has not answered it.

    Its settings come on standard input, so the key is in no file and on no command line. They also overrule any key in
    the host's ibdiag.conf. Without MLX_EPI, FDR10 is printed as QDR, which is what PortInfo says.
    """
    command = ["-z", "/dev/stdin", "-C", port.device, "-P", port.number, *arguments]
    run = _run(tool, command, f"m_key={m_key:#x}\nsa_key=0\nMLX_EPI=false\n")
    if not run.returncode:
        return run.stdout
    if _NO_ANSWER.search(run.stdout + run.stderr):
        return None
    last_line = (run.stderr + run.stdout).strip().rpartition("\n")[2]
    raise FabricError(f"{tool} ended with status {run.returncode}: {last_line[:200]}")


def directed(route: Route) -> str:
    """The route as the tools take it after -D."""
    return ",".join(map(str, (0, *route)))


def tool_version(tool: str) -> str | None:
    """None if it is not installed, or does not say."""
    try:
        run = _run(tool, ["--version"], "")
    except FabricError:
        return None
    version = re.search(r"VERSION: *(\S+)", run.stdout + run.stderr)
    return version[1] if version else None


def _run(tool: str, arguments: Sequence[object], settings: str) -> subprocess.CompletedProcess[str]:
    try:
        program = get_bin_path(tool)
    except ValueError:
        raise FabricError(f"{tool} was not found. Install the package infiniband-diags.") from None
    try:
        return subprocess.run(
            [program, *map(str, arguments)],
            input=settings,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_MOST_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise FabricError(f"{tool} had not ended after {_MOST_SECONDS} s.") from None
    except OSError as error:
        raise FabricError(f"cannot run {program}: {error.strerror}.") from None
