"""The parsers, on other people's captures as they are."""

import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._mlnx_os import output
from ansible_collections.ibfabric.core.plugins.module_utils._mlnx_os.partition_text import read_partitions
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.plugin_utils._mlnx_os.terminal import CONFIRMATION, Screen
from support.modules import SHARED

PORT = 0x0002C90000000A00
NAMED = {PORT + 1: "limited", PORT + 2: "full", PORT + 3: "limited", PORT + 4: "limited"}


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip("the shared captures are absent")
    return (SHARED / path).read_text()


def capture(name):
    """Less the lines with a prompt, which the connection takes off."""
    return re.sub(r"(?m)^sw1 \[.*$", "", shared(f"facts/captures/{name}.txt"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("old-default", ("Default", 0x7FFF, {"ALL": "full", PORT + 1: "limited"})),
        ("new-default", ("Default", 0x7FFF, {"ALL": "full", PORT + 1: "limited"})),
        ("old-named", ("0x0123", 0x123, NAMED)),
        ("new-named", ("0x0123", 0x123, NAMED)),
        ("3.6.8012", ("Default", 0x7FFF, {"ALL": "full"})),
    ],
)
def test_captured_partitions(name, expected):
    entries = read_partitions(capture(f"mlnxos-show-ib-partition-{name}")).values()
    assert [(each.name, each.pkey, each.members, each.ipoib) for each in entries] == [(*expected, True)]


def test_captured_ports_profile_version_and_files():
    halves = output.read_interfaces(capture("mlnxos-show-interfaces-ib-split"))
    assert [(half.name, half.width, half.is_live) for half in halves] == [
        ((1, 2, 1), "2X", True),
        ((1, 2, 2), "2X", True),
    ]
    (down,) = output.read_interfaces(capture("mlnxos-show-interfaces-ib-down"))
    assert (down.name, down.speed, down.is_live, down.is_shut_down) == ((1, 19), None, False, False)
    assert output.read_profile(capture("mlnxos-system-profile-split-ready")) == ("ib", True)
    assert (
        CONFIRMATION.search(capture("mlnxos-system-profile-split-ready").splitlines()[1].removesuffix("yes"))[1]
        == "yes"
    )
    assert output.read_version(capture("ethernet-show-version")) == "3.6.5000"
    assert not output.read_has_unsaved_changes(capture("ethernet-configuration-files"))


def test_the_walk_through_is_read_and_its_commands_are_ours(start_switch):
    text = shared("background/hdr-port-split.txt")
    assert output.read_profile(text) == ("ib", True)
    (half,) = output.read_interfaces(text)
    assert (half.name, half.speed, half.width, half.is_live) == ((1, 10, 1), "hdr", "2X", True)
    switch = start_switch(split_ready=False)
    planned = switch.run("ib_port_split", ports="1/10", allow_reset=True, backup_path="b", save=True, check=True)
    assert len(planned["commands"]) == 3
    assert all(command in text for command in planned["commands"])


def test_captured_escape_codes_leave_plain_text_and_a_prompt():
    block = shared("facts/captures/ethernet-terminal-escapes.txt").split('": |-\n')[1].split("\n  - ")[0]
    screen, prompts = Screen(), []
    for character in re.sub(r"(?m)^ {6}", "", block).replace(r"\e", "\x1b").replace(r"\r", "\r").replace(r"\x20", " "):
        screen.feed(character)
        prompts.append(screen.prompt())
    assert screen.lines[:2] == ["show version", "Product name:      Onyx"]
    assert not any(prompts[:-1])
    assert prompts[-1] == ("", "standalone", "master", None, ">")


def test_a_partition_may_be_called_members():
    text = "  a\n    PKey = 0x8010\n  members\n  members\n    PKey = 0x0020\n  members\n    GUID='ALL' member='full'"
    found = [(entry.name, pkey, entry.members) for pkey, entry in read_partitions(text).items()]
    assert found == [("a", 0x10, {}), ("members", 0x20, {"ALL": "full"})]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Partition Name : management\nPKey : 0x7fff\nMembers : 3", "not understood"),
        ("a:\n PKey : 0x10\n members:\n GUID='ALL_CAS' member='full'", "not understood"),
        ("a:\n PKey : 0x10\n ipoib: perhaps", "not understood"),
        ("a:\n PKey : 0x10\nb:\n PKey : 0x8010", "a and b have the same key"),
    ],
)
def test_doubtful_partitions_are_refused(text, message):
    with pytest.raises(FabricError, match=message):
        read_partitions(text)
