"""The one OpenSM that a run of the role is about: its port, its options file, and its daemon if it has one."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..._formats.c_numbers import whole_number
from ..._formats.opensm_conf import read_options
from ..._live.local_ports import LocalPort, local_ports
from ..._live.mad import Access
from ..._model.errors import FabricError, first_few
from ..._system.files import read_file, real_path
from .access import access_through, access_without_keys
from .installation import Installation
from .key_change import KeyChange
from .port_choice import bound_port, choose_port
from .running_state import RunningState


@dataclass(frozen=True)
class Instance:
    config_file: Path
    port: LocalPort
    running: RunningState | None  # It may still use another file or port, until its restart.
    others: Sequence[RunningState]
    warnings: Sequence[str] = ()
    is_packaged: bool = False  # The options file is the one that the build reads by default.
    config_content: bytes | None = field(default=None, repr=False)
    configured: Mapping[str, str] = field(default_factory=dict, repr=False)  # The options in that content.

    @property
    def port_guid(self) -> int:
        return self.port.guid

    @property
    def access(self) -> Access:
        notes = None if self.running else KeyChange.of(self.config_file, self.port_guid).notes
        if notes and notes.m_keys:
            return access_without_keys(self.port)
        return access_through(bound_port(self.running) if self.running else self.port, self.running, self.configured)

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
    opensm: Installation,
    config_file: Path | None,
    port_guid: int | None,
    packaged_file: Path,
    may_move: bool,
    known_ports: Collection[int] = (),
) -> Instance:
    """The daemon that is meant, or the one to start. With `may_move`, a daemon on the port counts whatever its file."""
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
    present = bound_port(running).guid if running else configured
    port, warnings = choose_port(ports, port_guid, present, "opensm_port_guid", taken, known_ports)
    is_packaged = real_path(config_file) == real_path(opensm.packaged_config_file)
    return Instance(config_file, port, running, others, warnings, is_packaged, content, options)
