"""Takes options back in the ways that a running OpenSM needs."""

from __future__ import annotations

from ..._formats.opensm_conf import edit_options, read_options
from ..._system.files import FileChange, read_file
from ..daemon.installation import Installation
from ..daemon.running_state import RunningState


def undo_of_options(opensm: Installation, undo: FileChange) -> bytes | None:
    """The newer options file with the older values written out, since SIGHUP does not undo a line that has gone."""
    older, defaults = read_options(undo.after), opensm.build.defaults
    values = {
        name: older.get(name, defaults[name]) for name in {*read_options(undo.before), *older} if name in defaults
    }
    return edit_options(undo.before, values, opensm.build)


def options_as_at_start(opensm: Installation, running: RunningState) -> FileChange:
    """Takes back the options that awaited a restart, whichever run or module wrote them."""
    path, build = running.daemon.config_file, opensm.build
    content = read_file(path)
    names = running.options_awaiting_restart(read_options(content), build)
    values = {name: (running.options or {}).get(name, build.defaults[name]) for name in names}
    return FileChange(path, content, edit_options(content, values, build))
