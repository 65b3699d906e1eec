"""Dumps as they come out of a terminal's log."""

import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.ibnetdiscover import parse_dump
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from support.modules import ROOT, corpus

DUMP = (ROOT / "tests/data/six-hosts.topo").read_text()
PUTTY = "=~=~=~=~=~=~=~=~=~=~=~= PuTTY log 2025.01.02 03:04:05 =~=~=~=~=~=~=~=~=~=~=~=\n"
PROMPT = "\x1b]0;root@sm: ~\x1b\\\x1b[?2004h\x1b[01;32mroot@sm\x1b(B\x1b[m:~# "


def paged(prompt, text=DUMP):
    return "".join(prompt * (number % 3 == 2) + line for number, line in enumerate(text.splitlines(True)))


def wrapped(width):
    lines = DUMP.expandtabs().split("\n")
    return "\n".join(line[start : start + width] for line in lines for start in range(0, len(line) or 1, width))


STAMPS = (
    *("[2025-01-02 03:04:05.678] ", "[Thu Jan 02 03:04:05.678 2025] ", "[2025-01-02T03:04:05.678Z] ", "03:04:05: "),
    *("2025-01-02 03:04:05 ", "2025-01-02T03:04:05,678+01:00 ", "Jan  2 03:04:05 ", "1/2/2025 03:04:05 PM "),
)
LOGS = {
    "tabs as spaces": DUMP.expandtabs(),
    "tabs dropped": DUMP.replace("\t", ""),
    "putty": (PUTTY + PROMPT + "ibnetdiscover\n\r" + DUMP + "\r" + PROMPT).replace("\n", "\r\n"),
    "script": DUMP.replace("\n", "\r\r\n"),
    "carriage returns": DUMP.replace("\n", "\r"),
    "mixed line ends": DUMP.replace("\n[", "\r["),
    "colours": re.sub(r"(Switch|Ca|node\d+|HDR)", "\x1b[01;31m\x1b[K\\1\x1b[m\x1b[K", DUMP),
    "more": paged("\x1b[7m--More--(12%)\x1b[27m\r\x1b[K"),
    "more, pasted": paged("--More--"),
    "less": "\x1b[?1h\x1b=\r" + paged(":\x1b[K\r\x1b[K"),
    "less, within a line": DUMP.replace("lid", "li \b:\x1b[K\r\x1b[Kd"),
    "lines": paged("\x1b[7mlines 1-23\x1b[27m\x1b[K\r\x1b[K"),
    "backspaces": paged(" -- Press q -- " + "\b" * 15 + " " * 15 + "\b" * 15),
    **{f"time stamps as {stamp}": re.sub(r"(?m)^", stamp, DUMP) for stamp in STAMPS},
    "warnings": paged("ibwarn: [7] mad_rpc: _do_madrpc failed; dport (DR path slid 0; dlid 0; 0,1,3)\n"),
    "wrapped and paged": paged("--More--\r        \r", wrapped(80)),
    **{f"wrapped at {width}": wrapped(width) for width in range(60, 100)},
}


@pytest.mark.parametrize("kind", LOGS)
def test_log_reads_as_the_clean_dump(kind):
    assert parse_dump(LOGS[kind]) == parse_dump(DUMP)


@pytest.mark.parametrize("prefix", ["sm01: ", "> ", "    12\t"])
def test_other_text_before_each_line_is_named(prefix):
    with pytest.raises(FabricError, match=f"lines start with text such as '{prefix.strip()}'"):
        parse_dump(re.sub(r"(?m)^", prefix, DUMP))


@pytest.mark.parametrize("width", range(60, 100))
def test_wrapped_copy_that_lost_spaces_is_never_misread(width):
    try:
        outcome = parse_dump(re.sub(r" +\n", "\n", wrapped(width)))
    except FabricError as error:
        outcome = str(error)
    assert outcome == parse_dump(DUMP) or re.match(r"line \d+ is broken in two", str(outcome))


@pytest.mark.parametrize("kind", ["tabs as spaces", "tabs dropped", "putty", "more"])
def test_log_that_is_cut_short_is_refused(kind):
    log = LOGS[kind]
    first_cable, last_node = log.index('"H-'), re.search(r"(?s).*(Ca\s*\d)", log).start(1)
    for cut in [*(log[:end] for end in range(first_cable, last_node, 13)), log[first_cable:]]:
        with pytest.raises(FabricError, match=r"cut short|no cable in it"):
            parse_dump(cut)


@pytest.mark.parametrize("path", [each for each in corpus("cabling") if "putty" in str(each)])
def test_real_log_without_tabs(path):
    text = path.read_bytes().decode()
    topology = parse_dump(text)
    assert (len(topology.nodes), 2 * len(topology.links)) == (text.count("\nvendid"), text.count("\n["))
    assert all(link.speed for link in topology.links)
