"""What keeps a run from compiling our code more often than it must."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from support.modules import ROOT

PLUGINS = "ansible_collections.ibfabric.core.plugins"
PRINT_COMPILED = """
import sys
def note(event, arguments):
    if event == "compile" and str(arguments[1]).endswith("_sample.py"):
        print("compiled")
sys.addaudithook(note)
"""


def run_python(python, code):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return subprocess.check_output([python, "-c", PRINT_COMPILED + code], env=environment, text=True).split()


def test_the_controller_compiles_a_file_only_when_it_has_changed(tmp_path):
    folder = tmp_path / PLUGINS.replace(".", "/") / "plugin_utils"
    folder.mkdir(parents=True)
    shutil.copy(ROOT / "plugins/plugin_utils/_bytecode.py", folder)
    code = f"""
from ansible.plugins.loader import init_plugin_loader
init_plugin_loader([{str(tmp_path)!r}])
from {PLUGINS}.plugin_utils import _bytecode, _sample
print(_sample.RELEASE)
"""
    (folder / "_sample.py").write_text("RELEASE = 'first'\n")
    assert run_python(sys.executable, code) == ["compiled", "first"]
    assert run_python(sys.executable, code) == ["first"]
    (folder / "_sample.py").write_text("RELEASE = 'second'\n")
    assert run_python(sys.executable, code) == ["compiled", "second"]


@pytest.mark.parametrize("environment", [".cache/oldest-target", ".venv", ".cache/newest-core"])
def test_a_host_compiles_a_file_of_the_payload_once(tmp_path, environment):
    payload = tmp_path / "payload.zip"
    with zipfile.ZipFile(payload, "w") as archive:
        archive.write(ROOT / "plugins/module_utils/_compile_once.py", "utils/_compile_once.py")
        for name in ("__init__", "layer/__init__", "layer/_sample"):
            archive.writestr(f"utils/{name}.py", "")
    code = f"""
sys.path.insert(0, {str(payload)!r})
from utils import _compile_once
from utils.layer import _sample
print(_sample.__file__)
"""
    assert run_python(ROOT / environment / "bin/python", code) == ["compiled", f"{payload}/utils/layer/_sample.py"]
