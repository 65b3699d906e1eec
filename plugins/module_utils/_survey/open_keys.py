"""Where a manager's other users can find a key."""

from __future__ import annotations

import stat
from collections.abc import Mapping
from pathlib import Path

from .._model.option_facts import is_secret
from .._opensm.daemon.log import Log
from .._opensm.files.key_files import open_key_files
from .host import Host

_SECRET_NUMBER = r"(?!(?:0x)?0*[01]\b)\w+"
_IN_SYSLOG = rf"Cached Option: ?(?:m|sm|sa)_key = {_SECRET_NUMBER}"  # At each start and SIGHUP.
# Files that are not OpenSM's, so that the profile does not close them; and what a key looks like in each.
OTHER_FILES = {
    Path("/etc/infiniband-diags/ibdiag.conf"): rf"(?m)^(?:m|sa)_key\s*=\s*(?=\w){_SECRET_NUMBER}",
    **{Path("/var/log", name): _IN_SYSLOG for name in ("syslog", "messages", "user.log", "daemon.log")},
}


def open_keys_on(host: Host) -> list[str]:
    running = host.instance.running
    found = list(map(str, [*open_key_files(host.instance.config_file, running), *showing_keys(OTHER_FILES)]))
    if running and any(map(is_secret, running.daemon.flags)):
        found.append(f"the command line of process {running.daemon.process.pid}")
    return found


def showing_keys(patterns: Mapping[Path, str]) -> list[Path]:
    """Those that hold a key, and that every user can read. A system's log is open to a group of administrators."""
    return [
        path
        for path, pattern in patterns.items()
        if path.is_file() and path.stat().st_mode & stat.S_IROTH and Log(path).matches(pattern)
    ]
