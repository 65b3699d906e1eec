"""The one OpenSM that a run of the role is about: its port, its options file, and its daemon if it has one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..._formats.c_numbers import whole_number
from ..._formats.opensm_conf import read_options
from ..._live.local_ports import LocalPort, first_connected, local_ports
from ..._model.errors import FabricError, first_few
from ..._model.values import format_guid
from ..._system.files import read_file, real_path
from .installation import Installation, bound_port, describe_ports
from .running_state import RunningState


@dataclass(frozen=True)
class Instance:
    config_file: Path
    port_guid: int
    running: RunningState | None  # It may still use another file or port, until its restart.
    others: Sequence[RunningState]
    warnings: Sequence[str] = ()
    is_packaged: bool = False  # The options file is the one that the build reads by default.
    config_content: bytes | None = field(default=None, repr=False)
    configured: Mapping[str, str] = field(default_factory=dict, repr=False)  # The options in that content.

    @property
    def runs_on_other_file(self) -> bool:
        return self.running is not None and not self.running.daemon.uses(self.config_file)

    @cached_property
    def running_port(self) -> int | None:
        return bound_port(self.running).guid if self.running else None

    @property
    def shares_config_file(self) -> bool:
        return any(other.daemon.uses(self.config_file) for other in self.others)


def find_instance(
    opensm: Installation, config_file: Path | None, port_guid: int | None, packaged_file: Path, may_move: bool
) -> Instance:
    """With `may_move`, a daemon on the port is taken over even if it runs on another options file."""
    ports = local_ports()
    daemons = opensm.daemons(None if may_move else config_file)
    local = [state for state in daemons if ports and state.port_guid in (None, *(port.guid for port in ports))]
    named_file = config_file or (packaged_file if port_guid else None)
    by_file = [state for state in local if not named_file or state.daemon.uses(named_file)]
    candidates = [state for state in local if bound_port(state).guid == port_guid]
    if not candidates and (port_guid is None or len(by_file) == 1):
        candidates = by_file  # One options file is one OpenSM, which then changes its port.
    if len(candidates) > 1:
        raise FabricError(
            f"several OpenSM daemons run here: {first_few(str(state.daemon) for state in candidates)}. "
            "Say which one is meant with opensm_port_guid, and give each its own opensm_config_file."
        )
    running = candidates[0] if candidates else None
    config_file = config_file or (running.daemon.config_file if running else packaged_file)
    others = [state for state in local if state is not running]

    content = read_file(config_file)
    options = read_options(content)
    configured = whole_number(options.get("guid", "").split(",")[0])
    taken = {bound_port(other).guid for other in others}
    port, warnings = choose_port(ports, port_guid, bound_port(running).guid if running else configured, taken)
    is_packaged = real_path(config_file) == real_path(opensm.packaged_config_file)
    return Instance(config_file, port.guid, running, others, warnings, is_packaged, content, options)


def choose_port(
    ports: Sequence[LocalPort], asked: int | None, present: int | None, taken: set[int]
) -> tuple[LocalPort, list[str]]:
    """Left to itself, OpenSM takes the first connected port, even when that is Ethernet."""
    infiniband = [port for port in ports if port.is_infiniband]
    for port in infiniband:
        if port.guid == (asked or present):
            return port, []
    free = [port for port in infiniband if port.guid not in taken]
    chosen = first_connected(free)
    if asked or not chosen:
        wanted = f"InfiniBand port {format_guid(asked)}" if asked else "InfiniBand port without an OpenSM"
        hint = "Name the port in opensm_port_guid." if infiniband else "Is the ib_umad kernel module loaded?"
        raise FabricError(f"this host has no {wanted}: {describe_ports(ports)}. {hint}")
    connected = [port for port in free if port.state != "down"]
    return chosen, [f"Of several connected ports, OpenSM gets {chosen}. Set opensm_port_guid."] * (len(connected) > 1)
