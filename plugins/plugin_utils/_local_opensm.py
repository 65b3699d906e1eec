"""The files of an OpenSM on the controller itself, which are found without asking any host."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..module_utils._formats.opensm_conf import read_options
from ..module_utils._model.errors import FabricError
from ..module_utils._opensm.daemon.build import packaged_folder
from ..module_utils._opensm.daemon.process import running_daemons
from ..module_utils._opensm.daemon.running_state import RunningState
from ..module_utils._system.files import read_file

_PARTITIONS = "partition_config_file"


def local_opensm_files(config_files: Iterable[Path]) -> set[Path]:
    """The options and partitions files of the package, of each running daemon, and of these options files.

    An options file that this user may not read is listed, but the partitions file that it names cannot be.
    """
    daemons, packaged = running_daemons(), packaged_folder()
    configs = {packaged / "opensm.conf", *config_files, *(daemon.config_file for daemon in daemons)}
    files = {packaged / "partitions.conf", *configs}
    for config in configs:
        with suppress(FabricError):
            if named := read_options(read_file(config)).get(_PARTITIONS):
                files.add(Path("/", named))
    for daemon in daemons:
        if _PARTITIONS in daemon.flags:
            files.add(daemon.folder / daemon.flags[_PARTITIONS])
        with suppress(FabricError):
            if in_use := RunningState.of(daemon).path_at_start(_PARTITIONS):
                files.add(in_use)
    return files
