"""Where a running OpenSM has seen virtual ports."""

from __future__ import annotations

from ..._contract.host_plan import VirtualPorts
from ..._formats.virtualization_dump import read_virtual_ports
from ..._model.errors import FabricError, located
from ..._model.options import Build
from ..._system.files import read_file
from .running_state import RunningState


def virtual_ports(build: Build, running: RunningState | None) -> VirtualPorts | None:
    """What its dump tells, or why that tells nothing. None for upstream's build, which gives them no table."""
    if not build.is_nvidia:
        return None
    if not running:
        return VirtualPorts()
    path = running.dump_file.with_name("opensm-virtualization.dump")
    try:
        if path.stat().st_mtime < running.daemon.process.start_time:
            return VirtualPorts(problem=f"{path} is older than the running OpenSM.")
        content = read_file(path)
        with located(str(path)):
            return VirtualPorts(read_virtual_ports(content or b""))
    except OSError as error:
        return VirtualPorts(problem=f"cannot read {path}: {error.strerror}.")
    except FabricError as error:
        return VirtualPorts(problem=str(error))
