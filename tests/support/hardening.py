"""A site's variables for the security profile, and where a key must not be."""

import stat

from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.build import find_executable
from support.sites import tenants

KEYS = {"m_key": "0x5ec2e7aa91c4d301", "sm_key": "0x6b1f09d2e4a7c502", "sa_key": "0x7c3d58e6f1b2a903"}
# Some of the options that only NVIDIA's build has, with their defaults.
NVIDIA_OPTIONS = {
    "virt_enabled": "0",
    "m_key_per_port": "FALSE",
    "vs_key_enable": "0",
    "vs_key_lease_period": "60",
    "key_mgr_seed": "0x0000000000000000",
    "sa_enhanced_trust_model": "FALSE",
    "sa_etm_max_num_mcgs": "0",
    "allowed_sm_guids": "(null)",
}


def hardened(**options):
    """The variables of two tenants under the profile, with nothing waived."""
    return {
        **tenants(),
        "fabric_waive": [],
        "fabric_security_profile": "tenants",
        "fabric_opensm": {**KEYS, **options},
    }


def executable_with_nvidia_keys(folder):
    """The real opensm, whose list of options also has NVIDIA_OPTIONS. It is good for plans alone."""
    program, lines = folder / "opensm-with-keys", "".join(f"{name} {value}\n" for name, value in NVIDIA_OPTIONS.items())
    program.write_text(f'#!/bin/sh\n{find_executable()} "$@" || exit\nprintf \'{lines}\' >>"$4"\n')
    program.chmod(0o755)
    return program


def shown_keys(text, keys=KEYS):
    """The names of the keys that are in the text, in hex or decimal."""
    return [name for name, key in keys.items() if key[2:] in text.lower() or str(int(key, 16)) in text]


def readable_files_with_keys(folder):
    """The files with a key that a user can read who gets as far as this folder, and owns nothing in it."""
    found = []
    for path in folder.iterdir():
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode) and mode & 0o011:
            found += readable_files_with_keys(path)
        elif stat.S_ISREG(mode) and mode & 0o044 and shown_keys(path.read_text(errors="replace")):
            found.append(path)
    return sorted(found)
