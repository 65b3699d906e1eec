"""Goes back to the previous files after OpenSM has rejected the new ones or died."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

from ..._formats.opensm_conf import edit_options, read_options
from ..._formats.partitions.reading import read
from ..._model.errors import FabricError
from ..._system.files import FileChange, commit, read_file
from ..._system.parameters import Result
from ..daemon.access import bound_port
from ..daemon.installation import Installation
from ..daemon.launcher import launch, run_commands
from ..daemon.running_state import RunningState
from ..files.journal import Journal
from ..sweep.applying import apply_files
from ..sweep.qos import QosExpectation
from .plan import RolePlan
from .request import PARTITIONS


def undo(opensm: Installation, plan: RolePlan, error: FabricError) -> NoReturn:
    """Raises the error, with what became of the files."""
    result = {
        **error.result,
        "restarted": False,
        "rolled_back": True,
        "ports_verified": 0,
        "mismatches": [],
        "diff": [],
    }
    try:
        outcome = _return_to_previous_files(opensm, plan, result)
    except FabricError as second_error:
        outcome = f"The previous files were put back, but that could not be verified: {second_error}"
    raise FabricError(f"{error} {outcome}", **result) from None


def restore(journal: Journal, way_back: Sequence[FileChange]) -> None:
    for change in reversed(way_back):
        if change:
            commit(change)
    journal.close()


def _return_to_previous_files(opensm: Installation, plan: RolePlan, result: Result) -> str:
    """A sentence on the outcome. What was verified goes into `result`."""
    earlier, params, journal = plan.instance.running, plan.request.params, plan.journal
    # Where the earlier partitions were rejected, going back would only open the fabric again.
    way_back = [
        change
        for change in journal.way_back()
        if change.path != plan.paths[PARTITIONS] or not read(change.after, opensm.dialect()).error
    ]

    def sweep(state: RunningState) -> None:
        qos = QosExpectation() if plan.policy else None
        result.update(
            apply_files(opensm, state, params["timeout"], verifies=params["verify"], to_the_end=True, qos=qos)
        )

    if earlier and earlier.daemon.process.is_alive:
        interim = [
            replace(change, after=_older_values_written_out(opensm, change))
            if change.path == plan.instance.config_file
            else change
            for change in way_back
        ]
        restore(journal, interim)
        try:
            sweep(earlier)
        finally:
            restore(journal, [replace(change, before=read_file(change.path)) for change in way_back])
    else:
        restore(journal, way_back)
        if not earlier:
            if params["manage_service"]:
                run_commands(plan.launcher.back, params["timeout"])
            return "The previous files are back. OpenSM was not running before either."
        if plan.launcher.obstacle:
            return f"The previous files are back, but no OpenSM is running: {plan.launcher.obstacle}"
        if change := _options_as_at_start(opensm, earlier):
            commit(change, backup=True)
        journal.record([])  # If this start fails too, the next run owes one.
        state = launch(
            opensm, plan.launcher.back, earlier.daemon.config_file, bound_port(earlier).guid, params["timeout"]
        )
        journal.close()
        sweep(state)
    return f"The previous files are back, and {result['ports_verified']} ports were verified against them."


def _older_values_written_out(opensm: Installation, change: FileChange) -> bytes | None:
    """The newer options file with the older values written out, since SIGHUP does not undo a line that has gone."""
    older, defaults = read_options(change.after), opensm.build.defaults
    values = {
        name: older.get(name, defaults[name]) for name in {*read_options(change.before), *older} if name in defaults
    }
    return edit_options(change.before, values, opensm.build)


def _options_as_at_start(opensm: Installation, running: RunningState) -> FileChange:
    """The change that takes back the options that awaited a restart, whoever wrote them."""
    path, build = running.daemon.config_file, opensm.build
    content = read_file(path)
    names = running.options_awaiting_restart(read_options(content), build)
    values = {name: (running.options or {}).get(name, build.defaults[name]) for name in names}
    return FileChange(path, content, edit_options(content, values, build))
