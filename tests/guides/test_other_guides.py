"""The guides beside the path."""

import shutil

from support.guides import Reader
from support.modules import ROOT


def test_cabling(tmp_path):
    reader = Reader(shutil.copytree(ROOT / "examples" / "new-cluster", tmp_path / "site"))
    reader.follow("cabling.md")
    assert '"store01":' in (reader.folder / "topology.yml").read_text()
