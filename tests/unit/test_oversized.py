"""Each reader refuses input past its limits, in a process that has little memory."""

import json
import os
import subprocess
import sys

from support.modules import COLLECTIONS, ROOT
from support.oversized import CASES


def test_readers_refuse_under_a_cap_on_memory(tmp_path):
    path, environment = tmp_path / "input", {**os.environ, "PYTHONPATH": f"{COLLECTIONS}:{ROOT / 'tests'}"}
    run = subprocess.run(
        [sys.executable, "-m", "support.oversized", path], env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    refusals = list(zip(CASES, json.loads(run.stdout), strict=True))
    assert [(reader, words, text) for (reader, words, _make), text in refusals if words not in text] == []
    for (reader, _words, _make), text in refusals:
        assert len(text) < 400
        assert path.name in text or reader not in ("topology", "cabling")  # The others' callers name the file.
