"""A host compiles each file of a module's payload once, on every Python that we support."""

import subprocess
import zipfile

import pytest

from support.modules import ROOT

IMPORT_SAMPLE = """
import sys
def note(event, arguments):
    if event == "compile" and str(arguments[1]).endswith("sample.py"):
        print("compiled")
sys.addaudithook(note)
sys.path.insert(0, sys.argv[1])
from utils import _compile_once
from utils.layer import sample
print(sample.__file__)
"""


@pytest.mark.parametrize("environment", [".cache/oldest-target", ".venv", ".cache/newest-core"])
def test_a_file_of_the_payload_is_compiled_once(tmp_path, environment):
    payload = tmp_path / "payload.zip"
    with zipfile.ZipFile(payload, "w") as archive:
        archive.write(ROOT / "plugins/module_utils/_compile_once.py", "utils/_compile_once.py")
        for name in ("__init__", "layer/__init__", "layer/sample"):
            archive.writestr(f"utils/{name}.py", "")
    printed = subprocess.check_output([ROOT / environment / "bin/python", "-c", IMPORT_SAMPLE, payload], text=True)
    assert printed.split() == ["compiled", f"{payload}/utils/layer/sample.py"]
