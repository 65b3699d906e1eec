"""Keeps every editor of partitions.conf away from the one that UFM generates."""

from __future__ import annotations

from pathlib import Path

from ..._model.errors import FabricError
from ..._system.files import real_path

# Without a root, because a container's files are mounted elsewhere on its host.
_USUAL_PLACES = ("ufm/files/conf/opensm/partitions.conf", "ufm/conf/opensm/partitions.conf")


def refuse_ufm_generated(path: Path, known_generated: Path | None = None) -> None:
    is_known = known_generated is not None and real_path(path) == real_path(known_generated)
    if is_known or _is_where_ufm_writes(path) or _is_where_ufm_writes(real_path(path)):
        raise FabricError(
            "UFM generates this file and would overwrite any edit, so nothing was written. Use ufm_partition, or "
            "the role ibfabric.core.ufm, which with ufm_method: file edits partitions.conf.user_ext."
        )


def _is_where_ufm_writes(path: Path) -> bool:
    extension = path.parent.parent / "partitions.conf.user_ext"
    return any(map(path.match, _USUAL_PLACES)) or (path.match("opensm/partitions.conf") and extension.exists())
