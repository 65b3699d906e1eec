"""What a bug report should say about a host."""

from __future__ import annotations

import os
import platform
import re
from contextlib import suppress
from typing import Any

from ansible.module_utils.common.sys_info import get_distribution, get_distribution_version

from .._live.diags import TOOLS, tool_version
from .._live.local_ports import describe_adapters
from .._model.errors import FabricError
from .._opensm.daemon.build import find_executable
from .._system.processes import output_of
from .host import Host


def versions_on(host: Host) -> dict[str, Any]:
    adapters = []
    with suppress(FabricError):  # The walk then fails too, and says what to install.
        adapters = [{name: each[name] for name in ("device", "model", "firmware")} for each in describe_adapters()]
    return {
        "system": f"{get_distribution()} {get_distribution_version()}",
        "kernel": platform.release(),
        "machine": platform.machine(),
        "python": platform.python_version(),
        "tools": {tool: tool_version(tool) for tool in TOOLS},
        "adapters": adapters,
        "opensm": _opensm(host),
    }


def _opensm(host: Host) -> dict[str, Any] | None:
    """None where it is not installed."""
    if not (program := find_executable(host.opensm.executable)):
        return None
    # With the site's options file, it would print the keys and send them to syslog.
    version = re.search(r"(?m)^OpenSM (\S+)", output_of([program, "--config", os.devnull, "--version"]) or "")
    build = None
    with suppress(FabricError):
        build = "nvidia" if host.opensm.build.is_nvidia else "upstream"
    return {"program": program, "version": version and version[1], "build": build, "packaging": host.packaging}
