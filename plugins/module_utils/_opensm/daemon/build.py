"""Asks the installed OpenSM what it knows."""

from __future__ import annotations

import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from ansible.module_utils.common.process import get_bin_path

from ..._formats.opensm_conf import read_build
from ..._model.errors import FabricError
from ..._model.options import Build


def find_executable(name: str | None = None) -> str | None:
    try:
        return str(get_bin_path(name or "opensm"))
    except ValueError:
        return None


@cache
def installed_build(executable: str | None = None) -> Build:
    program = find_executable(executable)
    if not program:
        raise FabricError(
            f"{executable or 'opensm'} was not found, and options are checked against the installed build. "
            "Install OpenSM first, or give executable."
        )
    with tempfile.TemporaryDirectory() as folder:
        generated = Path(folder, "defaults.conf")
        # Without an empty file to load, it would report the site's values as its defaults, and log the keys.
        command = [program, "--config", os.devnull, "--create-config", str(generated)]
        try:
            run = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        except OSError as error:
            raise FabricError(f"cannot run {program}: {error.strerror}.") from None
        if run.returncode or not generated.exists():
            raise FabricError(f"{program} could not list its options: {(run.stderr or run.stdout).strip()}")
        return read_build(generated.read_bytes())


def packaged_folder(executable: str | None = None) -> Path:
    """Where the build looks for its files."""
    if find_executable(executable):
        return Path(installed_build(executable).defaults["partition_config_file"]).parent
    return Path("/etc/rdma" if Path("/etc/redhat-release").exists() else "/etc/opensm")
