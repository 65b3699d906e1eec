"""Which OpenSM on this host a task means. With several, nothing is guessed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..._formats.opensm_conf import read_options
from ..._formats.partitions.reading import Dialect
from ..._model.errors import FabricError, first_few
from ..._model.members import ALL_VCAS
from ..._model.options import UNSET, Build
from ..._model.values import format_guid
from ..._system.files import read_file, real_path
from .build import find_executable, installed_build, packaged_folder
from .port_choice import bound_port
from .process import running_daemons
from .running_state import RunningState


@dataclass(frozen=True)
class Installation:
    """This host's OpenSM. Every call looks afresh, so answers are current when asked for under a lock."""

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
            wanted = f" with {file}" if file else ""
            if port_guid:
                wanted += f" on port {format_guid(port_guid)}"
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


def _listed(states: Sequence[RunningState]) -> str:
    return first_few(str(state.daemon) for state in states)


def _the_one(files: Sequence[Path], option: str) -> Path | None:
    if len(set(map(real_path, files))) > 1:
        raise FabricError(f"several OpenSM daemons run here, with {first_few(map(str, files))}. Give {option}.")
    return files[0] if files else None
