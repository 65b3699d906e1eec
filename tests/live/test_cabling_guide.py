"""The guide's commands print what it shows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support.modules import COLLECTIONS, ROOT


def test_the_guide_leads_from_the_spreadsheet_to_a_clean_report(tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "new-cluster", tmp_path / "site")
    guide = (ROOT / "docs" / "guides" / "cabling.md").read_text()
    environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS), "ANSIBLE_NOCOLOR": "1"}
    passed = []
    for command, shown in re.findall(r"(?s)```sh\n(.*?)```.*?```text\n(.*?)```", guide):
        program, *arguments = command.split()
        run = subprocess.run(
            [Path(sys.executable).with_name(program), *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert [line for line in shown.splitlines() if line.removesuffix(" ...") not in run.stdout] == [], run.stdout
        passed.append(run.returncode == 0)
    assert passed == [False, True, True]
