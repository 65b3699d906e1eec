"""Importing this has a host compile each further file of a module's payload once.

Python's zipimport compiles a file to learn its name, and again to run it.
"""

from __future__ import annotations

import sys
from zipimport import zipimporter


class _Importer(zipimporter):
    def get_filename(self, fullname: str) -> str:
        path = f"{self.archive}/{self.prefix}{fullname.rpartition('.')[2]}"
        return f"{path}/__init__.py" if self.is_package(fullname) else f"{path}.py"


if isinstance(__spec__.loader, zipimporter):  # Not on the controller.
    sys.path_hooks.insert(0, _Importer)
