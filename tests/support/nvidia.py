"""The real opensm, dressed as NVIDIA's build. Its daemon is still upstream's."""

import shlex

from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.build import find_executable

STOCK_DEFAULTS = {
    "routing_engine": "ar_updn",
    "use_ucast_cache": "TRUE",
    "fdr10": 255,
    "master_sm_priority": 14,
    "sweep_every_hup_signal": "TRUE",
}

# Upstream's daemon answers SIGHUP with a heavy sweep. Hiding its packets leaves the signs of a P_Key sweep.
_SEEN_AS_NVIDIAS = """
import runpy, sys
from ansible_collections.ibfabric.core.plugins.module_utils._live.mad import Channel
ask = Channel.manager
def manager(*arguments, **keywords):
    answer = ask(*arguments, **keywords)
    return answer and answer._replace(packets_sent=0, priority=14 if answer.state == "master" else answer.priority)
Channel.manager = manager
runpy.run_module(sys.argv.pop(), run_name="__main__", alter_sys=True)
"""


def nvidia_like_executable(folder, **defaults):
    """A program whose list of options has some of NVIDIA's, and these defaults."""
    defaults = {"virt_enabled": 0, "ar_sl_mask": "0xFFFF", "key_mgr_seed": "0x0000000000000000", **defaults}
    lines = shlex.join(f"{name} {value}" for name, value in defaults.items())
    program = folder / "opensm-with-nvidia-options"
    program.write_text(
        f'#!/bin/sh\n{find_executable()} "$@" || exit\n'
        "sed -i 's/^# Supported engines:/& ar_updn (AR),/' \"$4\"\n"
        f"printf '%s\\n' {lines} >>\"$4\"\n"
    )
    program.chmod(0o755)
    return program


def nvidia_like_python(manager):
    """An interpreter for `run_module`, to which a master shows the priority 14 and no packets of a heavy sweep."""
    program = manager.folder.parent / "python-under-nvidia"
    program.write_text(f'#!/bin/sh\nexec {manager.folder}/python -c {shlex.quote(_SEEN_AS_NVIDIAS)} "$2"\n')
    program.chmod(0o755)
    return program
