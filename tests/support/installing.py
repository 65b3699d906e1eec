"""Installs this checkout as users do."""

import subprocess
import sys
from pathlib import Path

from support.modules import ROOT
from support.sites import git

_GALAXY = Path(sys.executable).with_name("ansible-galaxy")


def install(folder, source):
    """The environment of a user who has installed it under `folder`, from a "tarball" or from "git"."""
    listed = subprocess.run(
        ["git", "ls-files", "-coz", "--exclude-standard"], cwd=ROOT, capture_output=True, check=True
    )
    clone = folder / "clone"
    clone.mkdir()
    copy = f"tar --null --ignore-failed-read -T - -c | tar -x -C {clone}"
    subprocess.run(copy, shell=True, cwd=ROOT, input=listed.stdout, check=True)
    if source == "git":
        for words in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            git(clone, *words)
    else:
        subprocess.run([_GALAXY, "collection", "build", clone], cwd=folder, capture_output=True, check=True)
    package = f"git+file://{clone}" if source == "git" else next(folder.glob("*.tar.gz"))
    environment = {"ANSIBLE_COLLECTIONS_PATH": str(folder / "installed"), "PATH": "/usr/bin:/bin", "HOME": str(folder)}
    subprocess.run([_GALAXY, "collection", "install", package], env=environment, capture_output=True, check=True)
    return environment
