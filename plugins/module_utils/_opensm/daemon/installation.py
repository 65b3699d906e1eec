"""Which OpenSM on this host a task means. With several, nothing is guessed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..._formats.c_numbers import whole_number
from ..._formats.opensm_conf import read_options
from ..._formats.partitions.reading import Dialect
from ..._live.local_ports import LocalPort, first_connected, local_ports
from ..._live.mad import Access
from ..._model.errors import FabricError, first_few
from ..._model.members import ALL_VCAS
from ..._model.options import UNSET, Build
from ..._model.values import format_guid
from ..._system.files import read_file, real_path
from .build import find_executable, installed_build, packaged_folder
from .process import running_daemons
from .running_state import RunningState


@dataclass(frozen=True)
class Installation:
    """Every call looks afresh, so answers are current when asked for under a lock."""

    executable: str | None = None

    @property
    def build(self) -> Build:
        return installed_build(self.executable)

    @property
    def is_installed(self) -> bool:
        return find_executable(self.executable) is not None

    @property
    def packaged_config_file(self) -> Path:
        return packaged_folder(self.executable) / "opensm.conf"

    def dialect(self, fragment: bool = False) -> Dialect:
        if not self.is_installed:
            return Dialect(fragment=fragment)
        return Dialect((ALL_VCAS,) if self.build.is_nvidia else (), fragment, self.build.highest_rate)

    def daemons(self, config_file: Path | None = None) -> list[RunningState]:
        return [
            RunningState.of(daemon)
            for daemon in running_daemons(self.executable)
            if config_file is None or daemon.uses(config_file)
        ]

    def daemons_reading(self, partitions_file: Path) -> list[RunningState]:
        return [state for state in self.daemons() if real_path(self.partitions_of(state)) == real_path(partitions_file)]

    def partitions_of(self, state: RunningState) -> Path:
        return state.path_at_start("partition_config_file") or self._packaged_partitions_file

    def default_config_file(self, option: str) -> Path:
        return _the_one([state.daemon.config_file for state in self.daemons()], option) or self.packaged_config_file

    def default_partitions_file(self, config_file: Path | None) -> Path:
        running = _the_one([self.partitions_of(state) for state in self.daemons(config_file)], "path or config_file")
        if running:
            return running
        configured = read_options(read_file(config_file or self.packaged_config_file)).get(
            "partition_config_file", UNSET
        )
        return self._packaged_partitions_file if configured == UNSET else Path(configured)

    def daemon_using(self, file: Path | None, port_guid: int | None) -> RunningState:
        """The one daemon that has this options file, or this partitions file."""
        found = (self.daemons(file) or self.daemons_reading(file)) if file else self.daemons()
        found = [state for state in found if port_guid is None or bound_port(state).guid == port_guid]
        if len(found) > 1:
            raise FabricError(
                f"several OpenSM daemons fit: {_listed(found)}. Choose one with config_file, and with port_guid "
                "where they share a file."
            )
        if not found:
            wanted = (f" with {file}" if file else "") + (f" on port {format_guid(port_guid)}" if port_guid else "")
            others = f" Running are: {_listed(running)}." if (running := self.daemons()) else ""
            raise FabricError(
                f"no OpenSM is running{wanted}, so nothing applies its files.{others} Start the service, and "
                "run this task as root.",
                cause="no_daemon",
            )
        return found[0]

    @property
    def _packaged_partitions_file(self) -> Path:
        return self.packaged_config_file.with_name("partitions.conf")


def bound_port(state: RunningState) -> LocalPort:
    ports = local_ports()
    port = first_connected([port for port in ports if state.port_guid in (None, port.guid)])
    if not port:
        raise FabricError(f"the port of OpenSM's {state.daemon} is not among this host's: {describe_ports(ports)}.")
    return port


def access_through(port_guid: int, config_file: Path, running: RunningState | None = None) -> Access:
    """The M_Key is the one that the port's daemon gives out: its command line counts, a file it never read does not.

    Without `running`, the daemon is looked for. Where none runs, the key is the options file's.
    """
    ports = local_ports()
    port = first_connected([port for port in ports if port.guid == port_guid])
    if not port:
        raise FabricError(f"the port {format_guid(port_guid)} is not among this host's: {describe_ports(ports)}.")
    running = running or next(
        (each for each in Installation().daemons(config_file) if each.port_guid in (None, port_guid)), None
    )
    return _access(port, running.now("m_key") if running else read_options(read_file(config_file)).get("m_key"))


def access_of_daemon(state: RunningState) -> Access:
    return _access(bound_port(state), state.now("m_key"))


def describe_ports(ports: Sequence[LocalPort]) -> str:
    return first_few(map(str, ports), 16) or "it has no RDMA device"


def _access(port: LocalPort, m_key: str | None) -> Access:
    return Access(port, whole_number(m_key or "") or 0)


def _listed(states: Sequence[RunningState]) -> str:
    return first_few(str(state.daemon) for state in states)


def _the_one(files: Sequence[Path], option: str) -> Path | None:
    if len(set(map(real_path, files))) > 1:
        raise FabricError(f"several OpenSM daemons run here, with {first_few(map(str, files))}. Give {option}.")
    return files[0] if files else None
