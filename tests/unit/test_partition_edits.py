"""The exact text that edits leave."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.editing import edit_partitions
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import Dialect, read
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.multicast import keys_with_stale_groups
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import parse_intent
from support.labs import DEFAULT_RULE as D
from support.labs import ISOLATING_DEFAULT, host, tenant

A, B, C = host(1), host(2), host(3)


def edit(text, *partitions, dialect=None, manager_ports=(), **options):
    content = None if text is None else text.encode()
    return edit_partitions(content, parse_intent(partitions, **options), dialect, manager_ports)


def edited(text, *partitions, **options):
    return edit(text, *partitions, **options).content.decode()


@pytest.mark.parametrize(
    ("before", "partition", "after"),
    [
        (f"a=0x8010 ,future=1,def=f: {A};\n", tenant(0x10, 1, 2), f"a=0x8010 ,future=1,def=f: {A}, {B}=full;\n"),
        (
            f"a=0x10,def=f:\n\t{A}, # one\n\t{B}; # two\n",
            tenant(0x10, 3, members_mode="add"),
            f"a=0x10,def=f:\n\t{A}, # one\n\t{B}, # two\n\t{C}=full;\n",
        ),
        (f"a=0x10,def=f:\n  {A}, # one\n  {B};\n", tenant(0x10, 1), f"a=0x10,def=f:\n  {A}; # one\n"),
        (f"a=0x10,def=f: {A}, {B}, {C};\n", tenant(0x10, 2, members_mode="remove"), f"a=0x10,def=f: {A}, {C};\n"),
        (f"a=0x10: {A.upper()}, {B}=full;\n", tenant(0x10, 1, 2), f"a=0x10: {A.upper()}=full, {B}=full;\n"),
        (
            f"a=0x10: {A}=full;\n",
            {"pkey": 0x10, "members_mode": "add", "members": {"limited": "all"}},
            f"a=0x10: ALL=limited, {A}=full;\n",
        ),
        (f"a=0x10: {A}=full;\n", {"pkey": 0x10, "index0": True}, f"a=0x10, indx0: {A}=full;\n"),
        (
            f"a=0x10, sl=2: {A}=full, {B}=full;\n",
            {"pkey": 0x10, "index0": [B]},
            f"a=0x10, sl=2: {A}=full;\na=0x0010, indx0, sl=2 : {B}=full;\n",
        ),
        (f"a=0x10, indx0: {A}=full;\n", tenant(0x10, 1, 2), f"a=0x10, indx0: {A}=full, {B}=full;\n"),
        (
            "a=0x10,ipoib,m=4: ALL;\n",
            {"pkey": 0x10, "mtu": 4096, "rate_gbps": 100},
            "a=0x10,ipoib,mtu=5, rate=16: ALL;\n",
        ),
        ("a=0x10: ALL;\na=0x10: SELF;\n", {"pkey": 0x10, "name": "grün"}, "grün=0x10: ALL;\ngrün=0x10: SELF;\n"),
        (
            "a=0x10,ipoib: ALL;\n",
            {"pkey": 0x10, "multicast_groups": [{"mgid": "FF12:401b::16"}, {"mgid": "ff12::1", "sl": 1}]},
            "a=0x10,ipoib: ALL,\n    mgid=ff12:401b::16,\n    mgid=ff12::1, sl=1;\n",
        ),
        ("# a\na=0x10: ALL; # why\nb=0x20: ALL;\n", {"pkey": 0x10, "state": "absent"}, "# a\n# why\nb=0x20: ALL;\n"),
        ("a=0x10: ALL # end", tenant(0x20, 1, name="b"), f"a=0x10: ALL; # end\nb=0x0020 : {A}=full;\n"),
        ("a: ALL;\nb: SELF;\n", {"pkey": 0x1, "state": "absent"}, "b=0x0002: SELF;\n"),
        ("a: ALL;\n", tenant(0x20, 1, name="b"), f"a: ALL;\nb=0x0020 : {A}=full;\n"),
        ("a: ALL;\n", tenant(0x100, 1, name="a"), f"a=0x0001: ALL;\na=0x0100 : {A}=full;\n"),
    ],
)
def test_only_what_must_change_is_rewritten(before, partition, after):
    assert edited(D + before, partition) == D + after


def test_top_bit_in_the_file_is_the_same_partition():
    """This once gave two partitions, or endless changes."""
    text = f"{D}x=0x8123,defmember=full,mtu=4: {A.upper()};"
    assert edited(text, tenant("0x0123", 1, name="x", mtu=2048, ipoib=False)) == text


def test_keys_that_differ_in_the_top_bit_are_refused():
    """Two tenants were once merged that way."""
    with pytest.raises(FabricError, match=r"green: blue has the same key. 0x0010 and 0x8010 are one partition"):
        edit(D, tenant(0x10, 1, name="blue"), tenant(0x8010, 2, name="green"))


def test_new_file_keeps_the_fabric_open_and_says_so():
    result = edit(None, tenant(0x10, 1, name="a"))
    assert result.content.decode() == f"Default=0x7fff, ipoib : ALL=full, SELF=full;\na=0x0010 : {A}=full;\n"
    assert "not isolated" in result.warnings[0]
    isolating = edit(None, ISOLATING_DEFAULT)
    assert (isolating.content.decode(), isolating.warnings) == (D, [])
    assert edit(None, {"pkey": 0x10, "state": "absent"}).content is None


def test_removing_the_last_partition_leaves_a_rule():
    assert edited(f"a=0x10: {A};\n", {"pkey": 0x10, "state": "absent"}) == "Default=0x7fff : ALL=limited, SELF=full;\n"


def test_long_lists_are_wrapped():
    text = edited(D, tenant(0x10, *range(1000)))
    assert max(map(len, text.splitlines())) < 100
    assert len(read(text.encode()).partitions[0x10].members) == 1000


@pytest.mark.parametrize("rule", [f"a=0x10{', ipoib' * 600} : {A};", f"a=0x10 : {A}, 0x{'0' * 4100}1;"])
def test_line_that_cannot_be_split_is_refused_unless_its_rule_goes(rule):
    with pytest.raises(FabricError, match=r"more than 4,094 bytes, and '.*\.\.\.' cannot be split"):
        edit(f"{D}{rule}\n", tenant(0x20, 2))
    assert edited(f"{D}{rule}\n", {"pkey": 0x10, "state": "absent"}) == D


@pytest.mark.parametrize(
    "members", [{"limited": ["ALL"]}, {"limited": ["ALL_CAS"]}, {"limited": ["SELF"]}, {"full": "ALL", "limited": A}]
)
def test_manager_keeps_its_full_default_membership(members):
    with pytest.raises(FabricError, match="cost the subnet manager its full membership"):
        edit(D, {"pkey": 0x7FFF, "members": members})


def test_manager_may_be_named_by_its_known_port():
    partition = {"pkey": 0x7FFF, "members": {"limited": "ALL", "full": A}}
    assert edited(D, partition, manager_ports=[int(A, 16)]) == f"Default=0x7fff, ipoib : ALL=limited, {A}=full;\n"


@pytest.mark.parametrize(
    ("partition", "message"),
    [
        (tenant(0x10, 1, members_mode="remove"), "still be a limited member through ALL_CAS"),
        ({"pkey": 0x7FFF, "state": "absent"}, "no port can leave the default partition"),
        ({"pkey": 0x10, "members": {"full": A, "limited": A.upper()}}, "also listed as full"),
        ({"pkey": 0x10, "index0": [B]}, "not among the members"),
        ({"pkey": 0x10, "name": "x: ALL=full; y"}, "cannot be a name"),
        ({"pkey": 0x10, "name": "x\ny"}, "cannot be a name"),
        ({"pkey": 0x10, "members": {"full": "ALL_VCAS"}}, "only NVIDIA's OpenSM"),
        ({"pkey": 0x10, "multicast_groups": [{"mgid": "ff12:401b::16", "mtu": 4096}]}, "its partition's MTU"),
        ({"pkey": 0x10, "multicast_groups": [{"mgid": "ff12:401b:8010::16"}]}, "OpenSM fills in the key"),
        (tenant(0x10, 1, members_managed=False), "another owner"),
    ],
)
def test_refusals(partition, message):
    with pytest.raises(FabricError, match=message):
        edit(f"{D}a=0x10: ALL_CAS, {A}=full;\n", partition)


def test_exclusive_owns_only_its_keys():
    text = f"{D}a=0x10,ipoib,mtu=5,future: {A}=full;\nb=0x20: ALL;\njob=0x30,ipoib: {B};\ntheirs=0x1000: {C};\n"
    wanted = [tenant(0x10, 1), {"pkey": 0x30, "members_managed": False}]
    assert edited(text, *wanted, exclusive=True, managed_pkeys="0x1-0xfff") == (
        f"{D}a=0x10,future: {A}=full;\njob=0x30: {B};\ntheirs=0x1000: {C};\n"
    )
    assert edited(text, exclusive=True, managed_pkeys="all") == D
    with pytest.raises(FabricError, match="outside managed_pkeys"):
        edit(text, tenant(0x1000, 1), exclusive=True, managed_pkeys="0x1-0xfff")
    with pytest.raises(FabricError, match="needs managed_pkeys"):
        edit(text, exclusive=True)


def test_fragment_has_no_default_and_may_be_empty():
    fragment = Dialect(fragment=True)
    assert edited(None, tenant(0x10, 1, name="a"), dialect=fragment) == f"a=0x0010 : {A}=full;\n"
    assert edited("a=0x10: ALL;\n", {"pkey": 0x10, "state": "absent"}, dialect=fragment) == ""
    with pytest.raises(FabricError, match="line 1: a has no key"):
        edit("a: ALL;\n", tenant(0x10, 1), dialect=fragment)


@pytest.mark.parametrize(
    ("before", "partition", "stale"),
    [
        (f"{D}a=0x10,ipoib: ALL;", {"pkey": 0x10, "mtu": 4096}, [0x10]),
        (f"{D}a=0x10,ipoib: ALL;", {"pkey": 0x10, "ipoib": False}, [0x10]),
        (None, {"pkey": 0x7FFF, "rate_gbps": 100}, [0x7FFF]),
        (f"{D}a=0x10,ipoib: ALL;", {"pkey": 0x10, "q_key": 0x0B1B}, []),
        (f"{D}a=0x10,ipoib: ALL;", {"pkey": 0x10, "state": "absent"}, []),
        (f"{D}a=0x10: ALL;", {"pkey": 0x10, "ipoib": True, "mtu": 4096}, []),
        (f"{D}a=0x10,ipoib,mtu=4096: ALL;", {"pkey": 0x10, "mtu": 4096}, []),
        (f"{D}a=0x10,ipoib: ;", tenant(0x10, 1, mtu=4096), []),
    ],
)
def test_only_a_change_to_a_live_group_needs_a_restart(before, partition, stale):
    result = edit(before, partition)
    assert keys_with_stale_groups(result.groups_before, result.after.multicast_groups()) == stale
