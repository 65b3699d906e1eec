"""Readers at each stage of the path through the guides, on the fabric of examples/practice."""

import fcntl
import os
import shutil
from pathlib import Path

import pytest
import yaml

from support.guides import Reader
from support.labs import Lab, host
from support.modules import ROOT

PRACTICE = ROOT / "examples" / "practice"


def _start_lab(folder, partitions):
    options = {"name": "ib", "topology": str(PRACTICE / "fabric.txt"), "managers": [host(0), host(1)]}
    return Lab(folder / "lab", partitions=partitions.read_text(), strict=True, packet_timeout=5, **options)


def _reader(folder, earlier):
    """A reader with a new lab, who has a copy of the repository and the partitions that an earlier one left."""
    lab = _start_lab(folder, (earlier or PRACTICE) / "partitions.conf")
    site = shutil.copytree(earlier / "site" if earlier else PRACTICE, folder / "site")
    for name, variables in lab.result["managers"].items():
        (site / "host_vars" / name).mkdir(parents=True, exist_ok=True)
        (site / "host_vars" / name / "lab.yml").write_text(yaml.safe_dump(variables))
    for path in site.glob("host_vars/*/opensm.yml"):
        path.write_text(path.read_text().replace(str(earlier / "lab"), str(lab.folder)))
    reader = Reader(site, lab)
    if earlier:
        reader.run("git commit -qam 'Move to another lab'")
    return reader


@pytest.fixture(scope="session")
def after(tmp_path_factory):
    """Gives the folder that a guide's reader leaves. Each guide is followed once, by whichever worker is first.

    While you write a guide, name a folder in GUIDE_STAGES, which keeps the earlier guides' results between runs.
    """
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    shared = Path(os.environ.get("GUIDE_STAGES", shared))
    shared.mkdir(exist_ok=True)

    def follow(guide, earlier=None):
        folder = shared / guide
        with (shared / f"{guide}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "partitions.conf").exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                reader = _reader(folder, earlier)
                try:
                    reader.follow(guide)
                    shutil.copy(reader.lab.master.partitions, folder)
                finally:
                    reader.lab.stop()
        return folder

    return follow


def _running(folder, earlier):
    reader = _reader(folder, earlier)
    yield reader
    reader.lab.stop()


@pytest.fixture
def newcomer(tmp_path):
    """The practice fabric runs, and the reader has only its inventory."""
    yield from _running(tmp_path, None)


@pytest.fixture
def adopted(tmp_path, after):
    """The reader has followed adopting-a-site.md."""
    yield from _running(tmp_path, after("adopting-a-site.md"))


@pytest.fixture
def isolated(tmp_path, after):
    """The reader has followed isolating-tenants.md too."""
    yield from _running(tmp_path, after("isolating-tenants.md", after("adopting-a-site.md")))
