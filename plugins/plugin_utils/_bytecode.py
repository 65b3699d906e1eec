"""Importing this has Python keep the bytecode of our private code, as it does for any other package.

Ansible's loader compiles a collection anew in every run, which takes longer than planning a small fabric does.
"""

from __future__ import annotations

import sys
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

_PLUGINS, _FOLDER = __name__.rsplit(".", 2)[0], Path(__file__).parents[1]
_PRIVATE = (f"{_PLUGINS}.module_utils._", f"{_PLUGINS}.plugin_utils._")


class _PrivateFiles(MetaPathFinder):
    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """None for a package, and for everything that is not ours. Those are left to Ansible."""
        if not fullname.startswith(_PRIVATE):
            return None
        file = _FOLDER.joinpath(*fullname.removeprefix(_PLUGINS).split(".")).with_suffix(".py")
        return spec_from_file_location(fullname, file) if file.is_file() else None


sys.meta_path.insert(0, _PrivateFiles())
