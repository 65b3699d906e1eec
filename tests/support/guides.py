"""Follows a guide as its reader does: writes its files, runs its commands, and looks for the output that it shows.

docs/writing-guides.md lists the comments that say what a block is for.
"""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from support.modules import COLLECTIONS, ROOT

GUIDES = ROOT / "docs" / "guides"
_FILE_MARKS = {"write", "append", "set", "edit", "shows"}
_MARKS = {*_FILE_MARKS, "fails", "not run", "meanwhile", "varies"}
_OTHER_SHELLS = {"", "bash", "console", "shell", "shell-session", "zsh"}
_PART = re.compile(
    r"(?ms)^ *<!-- (?P<mark>.*?) -->$|^(?P<indent> *)```(?P<language>[^\n]*)\n(?P<text>.*?)^(?P=indent)```$"
)


@dataclass
class Block:
    place: str
    language: str
    text: str
    marks: dict  # The comments since the previous block.


def blocks_of(page):
    """The page's code blocks. It fails on a comment that it does not know, and on a block that could hide a command."""
    text, blocks, marks = page.read_text(), [], {}
    for part in _PART.finditer(text):
        line = text.count("\n", 0, part.start()) + 1
        place = f"{page.name}:{line}"
        if part["mark"]:
            name, _colon, value = part["mark"].partition(":")
            assert name in _MARKS - marks.keys(), f"{place}: the comment '{name}' is unknown, or comes twice"
            assert value.strip() or name == "fails", f"{place}: '{name}' needs a colon and some words"
            marks[name] = value.strip()
        else:
            assert part["language"] not in _OTHER_SHELLS, f"{place}: call commands `sh`, and output `text`"
            blocks.append(Block(place, part["language"], re.sub(f"(?m)^{part['indent']}", "", part["text"]), marks))
            marks = {}
    assert not marks, f"{page.name}: its last comment has no block"
    return blocks


class Reader:
    """One shell in one folder, with a home of its own. `cd` and `export` last from block to block."""

    def __init__(self, folder, lab=None, **environment):
        self.lab, self.home, self.output, self.values = lab, folder.parent / "home", None, {}
        folder.mkdir(parents=True, exist_ok=True)
        self.home.mkdir(exist_ok=True)
        self.environment = {
            **os.environ,
            "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
            "ANSIBLE_NOCOLOR": "1",
            "HOME": str(self.home),
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PWD": str(folder),
            **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")},
            **environment,
        }

    @property
    def folder(self):
        return Path(self.environment["PWD"])

    def follow(self, guide, /, **events):
        """Does all that the guide says. It calls `events[NAME]()` at each comment `meanwhile: NAME`."""
        blocks = blocks_of(GUIDES / guide)
        named = {block.marks["meanwhile"] for block in blocks if "meanwhile" in block.marks}
        assert named == set(events), f"{guide} has the events {sorted(named)}"
        self.output = None
        for block, following in zip(blocks, [*blocks[1:], None]):
            if "meanwhile" in block.marks:
                events[block.marks["meanwhile"]]()
            if "not run" in block.marks:
                self.output = None
            elif block.marks.keys() & _FILE_MARKS:
                self._handle_file(block)
            elif block.language == "sh":
                self._run_block(block, following)
            elif block.language == "text":
                assert self.output is not None, f"{block.place}: no command that was run has printed this"
                self._find(block, self.output)

    def run(self, commands, fails=False, place="a test"):
        """What the commands printed. The first that fails ends them."""
        with tempfile.NamedTemporaryFile() as left:
            run = subprocess.run(
                ["bash", "-e", "-o", "pipefail", "-c", f"trap 'env -0 > {left.name}' EXIT\n{commands}"],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                check=False,
            )
            self.environment = dict(each.split("=", 1) for each in os.fsdecode(left.read()).split("\0")[:-1])
        print(f"{place}\n$ {commands}\n{run.stdout}")
        assert bool(run.returncode) == fails, f"{place}: exit code {run.returncode}\n{commands}\n{run.stdout}"
        self.output = run.stdout
        return run.stdout

    def _run_block(self, block, following):
        commands, fails = block.text, "fails" in block.marks
        for shown, printed in self.values.items():
            commands = commands.replace(shown, printed)
        if fails:
            assert commands.replace("\\\n", "").count("\n") == 1, f"{block.place}: a block that fails has one command"
            is_explained = following and following.language == "text" and following.marks.keys() <= {"varies"}
            assert is_explained, f"{block.place}: show the output that says why this fails"
        self.run(commands, fails, block.place)

    def _handle_file(self, block):
        (mark,) = block.marks.keys() & _FILE_MARKS
        path = self.folder / re.sub(r"^~", str(self.home), block.marks[mark])
        if mark == "write":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.text)
        elif mark == "append":
            path.write_text(path.read_text() + block.text)
        elif mark == "set":
            path.write_text(_without(yaml.safe_load(block.text), path.read_text()) + block.text)
        elif mark == "edit":
            path.write_text(_edited(path.read_text(), block))
        else:
            self._find(block, path.read_text())

    def _find(self, block, text):
        """Each line of the block must be in the text, after the line before it."""
        varying, start = block.marks.get("varies", "").split(), 0
        for line in filter(str.strip, block.text.splitlines()):
            found = _pattern(line, varying).search(text, start)
            assert found, f"{block.place}: this line is missing, or out of order:\n{line}\n\nin:\n{text}"
            shown = re.findall("|".join(map(re.escape, varying)), line) if varying else []
            self.values.update(zip(shown, found.groups()))
            start = found.end()


def _pattern(line, varying):
    """Whole words, however they are spaced or wrapped. `...` stands for any part of one line."""
    special = {"...": "[^\n]*?", " ": r"\s+", **dict.fromkeys(varying, r"(\S+)")}
    pieces = re.split(f"({'|'.join(map(re.escape, special))})", " ".join(line.split()))
    return re.compile(r"(?<!\S)" + "".join(special.get(piece) or re.escape(piece) for piece in pieces) + r"(?!\S)")


def _without(variables, text):
    for name in variables:
        text = re.sub(rf"(?m)^{name}:.*\n(?:(?: |- ).*\n)*", "", text)
    return text


def _edited(text, block):
    """The text after a diff of one hunk, which has no header."""
    before, after = (
        "".join(line[1:] + "\n" for line in block.text.splitlines() if not line.startswith(sign)) for sign in "+-"
    )
    assert text.count(before) == 1, f"{block.place}: these lines are not in the file exactly once:\n{before}\n{text}"
    return text.replace(before, after)
