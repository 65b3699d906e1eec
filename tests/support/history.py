"""The collection as it was when `apply` still had two paths, for tests of sites that it has set up."""

import subprocess
from contextlib import contextmanager

import pytest

from support.modules import ROOT

COMMIT = "9bc5fc9"


def install_earlier_collection(folder):
    """Returns the collections path."""
    command = ["git", "archive", COMMIT, "galaxy.yml", "meta", "playbooks", "plugins", "roles"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"this checkout's history lacks the commit {COMMIT}")
    collection = folder / "ansible_collections" / "ibfabric" / "core"
    collection.mkdir(parents=True)
    subprocess.run(["tar", "-x", "-C", collection], input=archive.stdout, check=True)
    return folder


def run_earlier(site, collections, action, **keywords):
    with _using(site, collections):
        run = site.run(action, "-vv", **keywords)
    assert f"task path: {collections}/" in run.output
    return run


@contextmanager
def _using(site, collections):
    site.environment["ANSIBLE_COLLECTIONS_PATH"] = str(collections)
    try:
        yield
    finally:
        del site.environment["ANSIBLE_COLLECTIONS_PATH"]
