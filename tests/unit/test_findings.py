import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.findings import misreadings, rejection
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import read
from support.labs import DEFAULT_RULE as D
from support.labs import host

A = host(1)


@pytest.mark.parametrize(
    ("rules", "kind", "words"),
    [
        # A site wrote rate=1 for "slowest", and got no IPoIB group.
        ("a=0x10,ipoib,rate=1: ALL;", "bad-group-code", "Codes run from 2 to 24"),
        ("a=0x10,ipoib,mtu=4096: ALL;", "bad-group-code", "write mtu=5"),
        ("a=0x10,index0: ALL;", "unknown-flag", "Did you mean indx0"),
        ("a=0x10,ipoib=0: ALL;", "misread-flag", "turns ipoib on"),
        ("a=0x10,defmember=FULL: ALL;", "misread-flag", "lower case"),
        ("a=0x10,sl=16: ALL;", "misread-flag", "not a number that sl can have"),
        ("a=0x10: mgid=ff15::1,;", "misread-flag", "replaces the scope"),
        ("a=0x10: mgid=ff12::1 # sl=3\n ALL;", "misread-flag", "comment as the group's flags"),
        ("a=0x10: ALL=FULL;", "misread-member", "makes a limited member"),
        ("a=0x10: ALL=;", "misread-member", "makes a full member"),
        ("a=0x10: 1070120300112233;", "misread-member", "as 0x0003cd44cc5ae969"),
        ("a=8001: ALL;", "misread-key", "as 0x1f41"),
        ("a=0x17fff: SELF=full;", "misread-key", "as 0x7fff"),
        ("a: ALL;", "generated-key", "0x0001"),
        (f"a=0x10: {A}=full, ALL;", "overridden-member", "later mention"),
        (f"a=0x10,indx0: {A}; a=0x10: {A};", "overridden-member", "cancels"),
        (f"a=0x10,indx0: {A}; b=0x20,indx0: {A};", "two-index0-keys", "0x0020 rather than 0x0010"),
        ("a=0x10: SELF; b=0x8010: SELF;", "merged-partitions", "one partition"),
        ("a=0x10,sl=1: SELF; a=0x10: SELF;", "conflicting-rules", "differ in sl"),
        ("a=0x10,ipoib: SELF; a=0x10,ipoib,mtu=5: SELF;", "conflicting-rules", "no effect"),
        ("a=0x10: mgid=ff12:401b::16,mtu=5;", "skipped-group", "MTU and rate"),
        ("a=0x10: ALL=both;", "both-is-full", "allow_both_pkeys"),
        ("a=0x10,ipoib,mtu=5,rate=16,indx0,sl=0: mgid=ff12::1;\n", "fragile-syntax", "comma before the semicolon"),
    ],
)
def test_misreadings(rules, kind, words):
    (finding,) = misreadings(read((D + rules).encode()), allow_both_pkeys=False)
    assert (finding.id, finding.line) == (kind, 2)
    assert words in finding.message


def test_demoted_manager_is_found():
    assert [finding.id for finding in misreadings(read(b"Default=0x7fff: ALL;"))] == ["manager-not-full"]


def test_clean_file_has_no_finding():
    assert misreadings(read(f"{D}a=0x8010, ipoib, indx0, mtu=5, def=full: ALL=limited, {A};\n".encode())) == []


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (f"{D}a=0x10: all;".encode(), 2, "capitals: ALL"),
        (f"{D}a=0x10: 00:02:c9:03:00:a0:00:11;".encode(), 2, f"Write it as {A}"),
        (f"{D}a=0x10: {A},full;".encode(), 2, "GUID=full"),
        (f"{D}a=0x10: {A} {A};".encode(), 2, "commas"),
        (f"{D}a=0x10: {A}\nb=0x20: ALL;".encode(), 3, "lacks its semicolon"),
        (f"{D}a=0x10:\xa0{A};".encode(), 2, r"\xa0"),
        (f"{D}1st: ALL;".encode(), 2, "no usable key"),
        (f"{D}a=0x10: mgid;".encode(), 2, "no multicast GID"),
        (f"{D}\n\nbad=0x10: node01;\n".replace("\n", "\r\n").encode(), 4, "host names"),
        (D.replace("\n", "\r\n").encode(), 1, "CRLF"),
        (D.encode("utf-16"), 1, "UTF-16"),
        (b"# nothing\n", 1, "no rule"),
    ],
)
def test_rejections_name_line_and_cause(content, line, words):
    finding = rejection(read(content), content)
    assert finding.line == line
    assert words in finding.message
