"""Whether a daemon has QoS, and which policy file it reads."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from ..._formats.opensm_conf import read_options
from ..._model.option_facts import is_reloaded
from ..._model.options import UNSET
from ..._system.files import read_file
from .installation import Installation
from .running_state import RunningState

POLICY = "qos_policy_file"
_DIFFER_BETWEEN_BUILDS = ("qos", "routing_engine")


def options_in_force(state: RunningState, configured: Mapping[str, str] | None = None) -> dict[str, str]:
    """The daemon's options after its next sweep, with the options file as it is or as `configured`."""
    defaults = {name: value for name in _DIFFER_BETWEEN_BUILDS if (value := state.daemon.default_of(name))}
    if state.options is None:
        return {**defaults, **state.daemon.flags}
    if configured is None:
        configured = read_options(read_file(state.daemon.config_file))
    fixed = {name: value for name, value in state.options.items() if not is_reloaded(name)}
    reloaded = {name: value for name, value in configured.items() if is_reloaded(name)}
    return {**defaults, **reloaded, **fixed, **state.daemon.flags}


def policy_path(opensm: Installation, options: Mapping[str, str], state: RunningState | None = None) -> Path:
    named = options.get(POLICY, UNSET)
    if named == UNSET:
        return opensm.packaged_config_file.with_name("qos-policy.conf")
    return (state.daemon.folder if state else Path("/")) / named


def has_qos(options: Mapping[str, str]) -> bool:
    return options.get("qos") == "TRUE"


def policies_in_force(opensm: Installation, states: Iterable[RunningState]) -> list[Path]:
    in_force = ((state, options_in_force(state)) for state in states)
    return [policy_path(opensm, options, state) for state, options in in_force if has_qos(options)]
