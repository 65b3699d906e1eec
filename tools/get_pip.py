"""Stands in for the pip installer that ansible-test would download: Python's own pip installs the pinned one."""

from __future__ import annotations

import ensurepip
import runpy
import sys
from pathlib import Path

sys.path.insert(0, str(next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"))))
sys.argv = [
    "pip",
    "install",
    "--quiet",
    "--ignore-installed",
    *(word for word in sys.argv[1:] if not word.startswith("--no-")),
]
runpy.run_module("pip", run_name="__main__")
