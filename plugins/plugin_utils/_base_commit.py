"""The commit that a branch started from, and its files. The checkout's own files and index stay as they are."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..module_utils._model.errors import FabricError
from ..module_utils._system.files import read_file
from ._without_vault import VAULT_HEADER

_SECONDS = 600
_CIPHERTEXT = re.compile(re.escape(VAULT_HEADER) + rb"[^\r\n]*((?:\s+[0-9a-f]+(?=\s|\Z))+)")


@dataclass(frozen=True)
class BaseCommit:
    commit: str
    checkout: Path  # The top of the working tree.
    copy: Path  # The same at the commit.

    def path_of(self, path: Path) -> Path:
        """Where the commit has this file. One outside the checkout is the same for all commits."""
        path = path.parent.resolve() / path.name
        if path.is_relative_to(self.copy) or not path.is_relative_to(self.checkout):
            return path
        return self.copy / path.relative_to(self.checkout)

    def as_in_checkout(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        """The commit's variables, in which a path that was made from inventory_dir no longer shows the copy."""
        copy, checkout = (json.dumps(str(path))[1:-1] for path in (self.copy, self.checkout))
        return dict(json.loads(json.dumps(variables).replace(copy, checkout)))

    def files_with_other_secrets(self) -> list[str]:
        """The files in git whose encrypted parts differ from the commit's."""
        names = _git(self.checkout, "diff", "--name-only", "--no-renames", "-z", self.commit, "--").split("\0")[:-1]
        return [name for name in names if _ciphertexts(self.checkout / name) != _ciphertexts(self.copy / name)]


def _ciphertexts(path: Path) -> list[bytes]:
    content = read_file(path) if path.is_file() else None
    return [b"".join(text.split()) for text in _CIPHERTEXT.findall(content or b"")]


def base_commit(folder: Path, base: str, copy: Path) -> BaseCommit:
    """The last commit that HEAD shares with `base`, copied to an empty place. What the clone lacks is fetched."""
    if re.search(r"^[-+]|[\s:*]", base):
        raise FabricError(f"{base!r} is not a branch, a tag or a commit.")
    checkout = Path(_git(folder, "rev-parse", "--show-toplevel").rstrip("\n")).resolve()
    names = [base, f"origin/{base}"]
    commit = _fork_point(checkout, names)
    if not commit and _git(checkout, "rev-parse", "--is-shallow-repository").strip() == "true":
        head = _git(checkout, "rev-parse", "HEAD").strip()
        _git(checkout, "fetch", "--quiet", "--no-tags", "--unshallow", "origin", head)
        commit = _fork_point(checkout, names)
    if not commit:
        try:
            _git(checkout, "fetch", "--quiet", "--no-tags", "origin", base.removeprefix("origin/"))
        except FabricError as error:
            raise FabricError(f"this clone has no {base}, and origin does not give it. {error}") from None
        commit = _fork_point(checkout, ["FETCH_HEAD"])
    if not commit:
        raise FabricError(f"HEAD has no commit in common with {base}.")
    copy.mkdir(parents=True)
    own_index = {"GIT_INDEX_FILE": f"{copy}.index"}
    _git(checkout, "read-tree", commit, **own_index)
    _git(checkout, "checkout-index", "--all", f"--prefix={copy}/", **own_index)
    return BaseCommit(commit, checkout, copy.resolve())


def _fork_point(checkout: Path, names: list[str]) -> str | None:
    for name in names:
        try:
            return _git(checkout, "merge-base", "HEAD", name).strip()
        except FabricError:
            continue
    return None


def _git(folder: Path, *words: str, **environment: str) -> str:
    try:
        process = subprocess.run(
            ["git", "-C", str(folder), *words],
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0", **environment},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise FabricError(f"git {words[0]} did not run: {error}") from None
    if process.returncode:
        reason = re.sub(r"//[^/\s]*@", "//", os.fsdecode(process.stderr).strip())  # A URL can hold a token.
        raise FabricError(f"git {words[0]}: {reason}")
    return os.fsdecode(process.stdout)
