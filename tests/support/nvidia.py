"""The real opensm, whose list of options also has some of NVIDIA's. Its daemon would still be upstream's."""

from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.build import find_executable


def nvidia_like_executable(folder):
    program = folder / "opensm-with-nvidia-options"
    program.write_text(
        f'#!/bin/sh\n{find_executable()} "$@" || exit\n'
        "sed -i 's/^# Supported engines:/& ar_updn (AR),/' \"$4\"\n"
        "printf 'virt_enabled 0\\nar_sl_mask 0xFFFF\\nkey_mgr_seed 0x0000000000000000\\n' >>\"$4\"\n"
    )
    program.chmod(0o755)
    return program
