"""A quick look at the host's packages. Asking Ansible's package module would cost every run seconds."""

from __future__ import annotations

import shutil
from collections.abc import Iterable

from ..._live.libraries import library
from ..._model.errors import FabricError
from ..._system.processes import output_of


def uses_apt() -> bool:
    return shutil.which("apt-get") is not None and shutil.which("dpkg-query") is not None


def unconfirmed_packages(names: Iterable[str]) -> list[str]:
    """The names under which no package is installed. Those with a version, or of a group, may be met all the same."""
    if uses_apt():
        query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", "--"]
        return [name for name in names if output_of([*query, name]) != "installed"]
    return [name for name in names if output_of(["rpm", "--query", "--", name]) is None]


def has_libraries() -> bool:
    """Whether the ports can be read."""
    try:
        library("libibumad.so.3")
        library("libibmad.so.5")
    except FabricError:
        return False
    return True
