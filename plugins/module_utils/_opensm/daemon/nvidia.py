"""What a daemon of NVIDIA's build does that upstream's does not."""

from __future__ import annotations

from ..._formats.c_numbers import whole_number
from ..._formats.opensm_conf import read_options
from ..._system.files import read_file, real_path
from .installation import Installation
from .running_state import RunningState


def may_skip_heavy_sweep(opensm: Installation, state: RunningState, has_wrong_tables: bool) -> bool:
    """Whether the next SIGHUP may bring no heavy sweep, and so few packets or none.

    Where only the partitions have changed, NVIDIA's build sets the tables that differ and does no more.
    """
    if not (opensm.is_installed and opensm.build.is_nvidia):
        return False
    written = set(state.debts.by_file)
    has_new_options = state.signalled not in (None, read_options(read_file(state.daemon.config_file)))
    if has_new_options or not written <= {str(real_path(opensm.partitions_of(state)))}:
        return False
    return bool(written) or has_wrong_tables or _value(state, "sweep_every_hup_signal") == "FALSE"


def priority_as_master(state: RunningState) -> int:
    """The priority to which the daemon raises its own once it is master, or 0."""
    if state.daemon.default_of("master_sm_priority") is None:
        return 0
    return whole_number(_value(state, "master_sm_priority") or "") or 0


def _value(state: RunningState, name: str) -> str | None:
    return state.now(name) or state.daemon.default_of(name)
