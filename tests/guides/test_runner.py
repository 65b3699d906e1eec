"""The runner fails on a guide that does not say what happens."""

import pytest

from support.guides import Reader


def block(language, text, *marks):
    return "".join(f"<!-- {mark} -->\n" for mark in marks) + f"```{language}\n{text}\n```\n\n"


def follow(tmp_path, *blocks, **events):
    (tmp_path / "guide.md").write_text("".join(blocks))
    reader = Reader(tmp_path / "site")
    reader.follow(tmp_path / "guide.md", **events)
    return reader


@pytest.mark.parametrize(
    ("blocks", "words"),
    [
        ([block("sh", "false\ntrue")], "guide.md:1: exit code 1"),
        ([block("sh", "false | cat")], "exit code 1"),
        ([block("sh", "echo no", "fails"), block("text", "no")], "exit code 0"),
        ([block("sh", "false", "fails")], "says why this fails"),
        ([block("sh", "false\nfalse", "fails"), block("text", "no")], "has one command"),
        ([block("sh", "echo 11 ports"), block("text", "1 ports")], "line is missing"),
        ([block("sh", "echo 1 ports"), block("text", "1 port")], "line is missing"),
        ([block("sh", "echo a; echo b"), block("text", "b\na")], "out of order"),
        ([block("sh", "echo a b; echo c d"), block("text", "a...d")], "line is missing"),
        ([block("sh", "echo a"), block("sh", "echo a", "not run: no"), block("text", "a")], "no command that was run"),
        ([block("sh", "reboot", "not run")], "needs a colon and some words"),
        ([block("yaml", "a: 1", "wirte: a.yml")], "'wirte' is unknown"),
        ([block("console", "$ false")], "call commands `sh`"),
        ([block("", "false")], "call commands `sh`"),
        ([block("sh", "true", "meanwhile: a cable fails")], "has the events"),
        ([block("sh", "echo a > f"), block("diff", "-b\n+c", "edit: f")], "not in the file exactly once"),
        ([block("sh", "echo a > f"), block("text", "b", "shows: f")], "line is missing"),
    ],
)
def test_untrue_or_unclear_guide_fails(tmp_path, blocks, words):
    with pytest.raises(AssertionError, match=words):
        follow(tmp_path, *blocks)


def test_files_the_folder_and_printed_values_carry_on(tmp_path):
    reader = follow(
        tmp_path,
        block("sh", "mkdir inner\ncd inner\nexport WORD=kept"),
        block("yaml", "a:\n  - 1\nb: 2", "write: f.yml"),
        block("yaml", "c: 3", "append: f.yml"),
        block("yaml", "a: [4]", "set: f.yml"),
        block("diff", " b: 2\n-c: 3\n+c: 5", "edit: f.yml"),
        block("sh", "echo Plan 77: $WORD, $(cat ../event)", "meanwhile: event"),
        block("text", "Plan 12ab: kept, ...", "varies: 12ab"),
        "1. In a list:\n\n   ```sh\n   echo 'd: 12ab' >> f.yml\n   ```\n",
        event=lambda: (tmp_path / "site" / "event").write_text("happened"),
    )
    assert reader.folder == tmp_path / "site" / "inner"
    assert (reader.folder / "f.yml").read_text() == "b: 2\nc: 5\na: [4]\nd: 77\n"
