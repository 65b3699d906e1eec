"""A manager's copy of the record of held quarantines, which lies beside its options file."""

from __future__ import annotations

import json
from pathlib import Path

from ..._contract.change import CHANGED_SINCE_PLAN, Area, items_in
from ..._contract.holds import FORMAT_VERSION, Holds, ManagerHolds, merged
from ..._contract.request import FabricRequest
from ..._model.errors import FabricError, first_few
from ..._model.values import format_guid, parse_guid
from ..._system.files import locked, make_folders, make_own_folder, own_file, read_file, real_path, write_own_file
from ..._system.parameters import Result
from ..daemon.instance import Instance


def holds_of(instance: Instance) -> ManagerHolds:
    path, left_behind = _path(instance.config_file), Holds()
    try:
        if instance.running and instance.runs_on_other_file:
            left_behind = read_holds(_path(instance.running.daemon.config_file))
        return ManagerHolds(str(path), read_holds(path), left_behind)
    except FabricError as error:
        return ManagerHolds(str(path), problem=str(error))


def read_holds(path: Path) -> Holds:
    """The record. Only a file that does not exist stands for an empty one."""
    if (content := read_file(path)) is None:
        return Holds()
    try:
        data = json.loads(content)
        if data["format_version"] == FORMAT_VERSION:
            return Holds.from_data(data)
    except (FabricError, LookupError, TypeError, ValueError, RecursionError):
        raise FabricError(
            f"{path} is damaged. Copy it from another manager, or delete it and quarantine its hosts again."
        ) from None
    raise FabricError(f"{path} is not in format {FORMAT_VERSION}. Upgrade the collection to the one that wrote it.")


def write_holds(instance: Instance, fabric: FabricRequest, lock_timeout: float, check_mode: bool) -> Result:
    """Merges this stage's planned record into the stored one, so that what another run has added stays."""
    path = _path(instance.config_file)
    planned = next(change.hints for change in fabric.planned if change.stage == fabric.stage)
    if check_mode:
        return {"changed": True}
    make_folders([instance.config_file])
    make_own_folder(path.parent)
    with locked([path], lock_timeout):  # Not the lock on OpenSM's files, for which a quarantine should not wait here.
        stored = read_holds(path)
        record = merged([stored, Holds.from_data(planned)]).with_links(fabric.disabled_links)
        if record != stored:
            write_own_file(path, (json.dumps(record.to_data(), indent=1) + "\n").encode())
    return {"changed": record != stored}


def require_no_new_holds(instance: Instance, fabric: FabricRequest) -> None:
    """Refuses to write partitions that were planned before another run put a port on hold."""
    lifted = map(parse_guid, items_in(fabric.planned, Area.LIFT))
    if new := read_holds(_path(instance.config_file)).ports.difference(fabric.quarantine, lifted):
        raise FabricError(
            f"{first_few(map(format_guid, sorted(new)))} was quarantined on {fabric.host} since this run was planned. "
            "Nothing was written there. Plan again.",
            cause=CHANGED_SINCE_PLAN,
        )


def _path(config_file: Path) -> Path:
    return own_file(config_file, f"quarantine-{real_path(config_file).name}.json")
