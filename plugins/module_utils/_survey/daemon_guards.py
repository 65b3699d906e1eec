"""How a manager's options compare with the security profile. No key leaves the host."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .._contract.audit import DaemonReading, Override
from .._formats.opensm_conf import meaning, read_options
from .._live.local_ports import local_ports
from .._model.option_facts import is_reloaded
from .._model.options import Build, spell_options
from .._model.security_profile import ALLOWED_MANAGERS, KEYS, SEED, profile_options
from .._model.weak_options import is_weaker, shown, weak_options
from .._opensm.daemon.running_state import RunningState
from .._system.files import read_file
from .host import Host


def read_daemon(host: Host) -> DaemonReading:
    instance, build = host.instance, host.opensm.build
    running, profile = instance.running, profile_options(build, {}, ())
    hardened = {name: meaning(name, profile, build) for name in profile}
    versions = _versions(running) if running else [instance.configured]
    weak: dict[str, str] = {}
    for options in versions:
        weak.update(weak_options({name: meaning(name, options, build) for name in (*KEYS, *profile)}, hardened, build))
    lists = " ".join(options.get(ALLOWED_MANAGERS, "") for options in versions)
    return DaemonReading(
        instance.running_port or instance.port_guid,
        [port.guid for port in local_ports()],
        list(profile),
        weak,
        sorted({int(guid, 16) for guid in re.findall(r"0x[0-9a-fA-F]+", lists)}),
        _overrides(host.options, hardened, build),
        _doubt(running) if running else "OpenSM does not run there.",
        running is not None,
    )


def _versions(running: RunningState) -> list[Mapping[str, str]]:
    """The options that it is known to have loaded, and those that it would load at its next signal or start."""
    loaded = dict(running.options or {})
    loaded.update({name: value for name, value in (running.signalled or {}).items() if is_reloaded(name)})
    in_file = read_options(read_file(running.daemon.config_file))
    return [{**options, **running.daemon.flags} for options in (in_file, loaded)]


def _doubt(running: RunningState) -> str | None:
    """OpenSM cannot be asked for its options, so they are known only from a file that it has read."""
    file = running.daemon.config_file
    if running.signalled is not None or (file.exists() and file.stat().st_mtime < running.daemon.process.start_time):
        return None
    if not file.exists():  # It then counts as having the defaults, which are exposed.
        return f"{file} does not exist."
    return f"{file} has changed since OpenSM started, and may not be loaded. A restart of OpenSM settles that."


def _overrides(in_git: Mapping[str, object], hardened: Mapping[str, object], build: Build) -> list[Override]:
    given = spell_options({name: in_git[name] for name in hardened if name in in_git}, build)
    overrides = []
    for name in given:
        value, wanted = meaning(name, given, build), hardened[name]
        weaker = is_weaker(name, value, wanted)
        if name == SEED and not weaker:  # The profile makes one only where git has none.
            continue
        if name in (SEED, ALLOWED_MANAGERS):
            overrides.append(Override(name, shown(name, value), "one that it works out", weaker))
        elif value != wanted:
            overrides.append(Override(name, shown(name, value), shown(name, wanted), weaker))
    return overrides
