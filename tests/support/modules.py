"""Runs a module through its front door: a process of its own, JSON in and JSON out."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COLLECTIONS = ROOT / ".cache" / "collections"
SHARED = ROOT.parent / "shared"
IS_FULL = os.environ.get("SOAK") == "full"
only_in_full = pytest.mark.only_in_full


def corpus(folder, quick_share=1):
    """Other people's files, where they are beside this checkout. Huge ones, and all but a share, wait for the soak."""
    files = sorted(path for path in (SHARED / "corpus" / folder).glob("*") if path.is_file())
    quick = [path for path in files[:: round(1 / quick_share)] if path.stat().st_size < 1 << 19]
    absent = pytest.param(None, marks=pytest.mark.skip(reason="the shared corpus is absent"))
    return [pytest.param(path, id=path.name, marks=[only_in_full] * (path not in quick)) for path in files] or [absent]


def start_module(module, /, python=sys.executable, check=False, **arguments):
    arguments.update(_ansible_check_mode=check, _ansible_diff=True)
    with tempfile.TemporaryFile("w+") as request:
        json.dump({"ANSIBLE_MODULE_ARGS": arguments}, request, default=str)
        request.seek(0)
        return subprocess.Popen(
            [python, "-m", f"ansible_collections.ibfabric.core.plugins.modules.{module}"],
            env={**os.environ, "PYTHONPATH": str(COLLECTIONS)},
            stdin=request,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )


def finish_module(process, fails=False):
    output, errors = process.communicate(timeout=200)
    assert output.strip(), errors
    result = json.loads(output)
    assert result.get("failed", False) == fails, result
    warnings = result.get("warnings", [])
    result["warnings"] = " ".join(text if isinstance(text, str) else json.dumps(text) for text in warnings)
    result["output"] = output + errors
    return result


def run_module(module, /, fails=False, **arguments):
    return finish_module(start_module(module, **arguments), fails)


def run_playbook(*arguments, fails=False, program=None, **environment):
    run = subprocess.run(
        [program or Path(sys.executable).with_name("ansible-playbook"), *map(str, arguments)],
        env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS), "ANSIBLE_NOCOLOR": "1", **environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert bool(run.returncode) == fails, run.stdout
    return run.stdout
