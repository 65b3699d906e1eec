"""Where an edit leaves the comments of partitions.conf. tests/live has OpenSM read the same edits."""

import random
import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.editing import edit_partitions
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import parse_intent
from support.commented_files import commented_file, membership_task
from support.labs import DEFAULT_RULE as D
from support.labs import host, tenant

A, B, C = host(1), host(2), host(3)
GUIDS = [int(host(number), 16) for number in range(1, 7)]
BLUE = f"a=0x10,def=f: # blue\n  # spare\n  {A}, # one\n  {B}; # two\n"


def edited(text, *partitions):
    return edit_partitions(text.encode(), parse_intent(partitions)).content.decode()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "partitions", "after"),
    [
        (BLUE, [tenant(0x10, 1)], f"a=0x10,def=f: # blue\n  # spare\n  {A}; # one\n  # two (removed)\n"),
        (BLUE, [tenant(0x10, 2)], f"a=0x10,def=f: # blue\n  # one (removed)\n  # spare\n  {B}; # two\n"),
        (
            BLUE,
            [tenant(0x10, 2), tenant(0x20, 1, 3, name="b")],
            f"a=0x10,def=f: # blue\n  {B}; # two\nb=0x0020 :\n    # spare\n    {A}=full, # one\n    {C}=full;\n",
        ),
        (
            BLUE,
            [{"pkey": 0x10, "state": "absent"}, tenant(0x20, 2, name="b")],
            f"# blue\n# one (removed)\n# spare (removed)\nb=0x0020 :\n    {B}=full; # two\n",
        ),
        (
            BLUE,
            [{"pkey": 0x10, "members": {"limited": [A], "full": [B]}}],
            f"a=0x10,def=f: # blue\n  # spare\n  {A}=limited, # one\n  {B}; # two\n",
        ),
        (
            BLUE,
            [{"pkey": 0x10, "members_mode": "add", "members": {"limited": ["ALL"]}}],
            f"a=0x10,def=f: # blue\n  ALL=limited,\n  # spare\n  {A}, # one\n  {B}; # two\n",
        ),
        (
            BLUE,
            [{"pkey": 0x10, "index0": [B]}],
            f"a=0x10,def=f: # blue\n  # spare\n  {A}; # one\na=0x0010, indx0 :\n    {B}=full; # two\n",
        ),
        (f"a=0x10: {A}=full; # one\n", [tenant(0x10, 1, 2)], f"a=0x10: {A}=full, # one\n    {B}=full;\n"),
        (f"a=0x10: {A}=full; # blue\n", [tenant(0x10, 2)], f"a=0x10: # blue\n    {B}=full;\n"),
        (
            f"a=0x10,def=f:\n  {A}, {B}, # rack 1\n  {C};\n",
            [tenant(0x10, 1, 3)],
            f"a=0x10,def=f:\n  {A}, # rack 1\n  {C};\n",
        ),
        (
            f"a=0x10:\n  mgid=ff12::1,sl=1 # jobs\n  {A}; # one\n",
            [{"pkey": 0x10, "multicast_groups": [{"mgid": "ff12::1", "sl": 2}]}],
            f"a=0x10:\n  {A}, # one\n  mgid=ff12::1, sl=2; # jobs\n",
        ),
    ],
)
def test_comments_stay_with_their_members(before, partitions, after, line_end):
    assert edited((D + before).replace("\n", line_end), *partitions) == D + after


def comments_in(text):
    """By comment: the key of the rule that it is in or after, the code beside it, and the next code below it."""
    found, key, lines = {}, None, [line.partition("#") for line in text.splitlines()]
    for number, (code, _hash, comment) in enumerate(lines):
        key = start[1] if (start := re.match(r"\w+=0x0*(\w+)", code)) else key
        below = next((later for later, _hash, _comment in lines[number + 1 :] if later.strip()), "")
        if comment:
            assert comment.removesuffix(" (removed)") not in found
            found[comment.removesuffix(" (removed)")] = (key, code.strip(), below, comment.endswith("(removed)"))
    return found


def names_in(code):
    return re.findall(r"0x\w{16}|ff12::\d|ALL\w*", code)


def mentions(text, key):
    return names_in(" ".join(re.findall(rf"(?m)^\w+=0x0*{key}\b[^;]*;", re.sub("#.*", "", text))))


def test_random_edits_leave_each_comment_with_what_it_names(request):
    moved = marked = 0
    for seed in range(request.config.getoption("cases") * 2):
        rng = random.Random(seed)
        text = commented_file(rng, GUIDS)
        adrift = set()  # Those whose member has gone.
        for step in range(3):
            saved = text.replace("\n", "\r\n") if step == 0 and seed % 4 == 0 else text
            try:
                after = edited(saved, *membership_task(rng, GUIDS))
            except FabricError as error:
                assert "report this" not in str(error), seed  # noqa: PT017
                continue
            old, new = comments_in(text), comments_in(after)
            assert new.keys() == old.keys(), seed
            for comment, (key, beside, below, is_marked) in new.items():
                place, name, _number = comment.split()
                was_in = old[comment][0]
                assert place == "beside" or not names_in(beside), (seed, comment)
                if comment in adrift:
                    assert not beside, (seed, comment)
                elif place == "header":
                    assert not beside or re.match(rf"\w+=0x0*{name[2:]}\b", beside), (seed, comment)
                elif names_in(beside if place == "beside" else below) == [name] and not is_marked:
                    moved += key != was_in
                else:  # Only if the partition has lost a mention of it.
                    assert name not in mentions(after, was_in) or mentions(text, was_in).count(name) > 1, seed
                    assert not beside, (seed, comment)
                    assert is_marked or place == "above", (seed, comment)
                    adrift.add(comment)
                    marked += is_marked
            text = after
    assert min(moved, marked) > 10
