"""ib_partition and ib_partition_info, judged by the ports."""

import re

import pytest

from support.labs import DEFAULT_RULE, ISOLATING_DEFAULT, host, tenant
from support.modules import corpus, finish_module

TENANT_RULE = f"a=0x10, defmember=full : {host(1)}, {host(2)};\n"
FAR_AWAY = ", ".join(host(number) for number in range(100, 400))


def change(manager, **arguments):
    result = manager.module("ib_partition", **arguments)
    manager.module("opensm_sweep")
    return result


def group_of(manager, pkey):
    """The MTU and rate codes of a partition's broadcast group, as the SA has them."""
    record = manager.tool("saquery", "MCMR", "--mgid", f"ff12:401b:{pkey | 0x8000:x}::ffff:ffff")
    return [int(code, 16) & 0x3F for code in re.findall(r"(?:mtu|rate)\.+(0x\w+)", record)]


def test_tenants_from_nothing_and_back(manager):
    pid = manager.pid
    created = change(manager, index0=True, **tenant(0x10, 1, 2))
    assert created["path"] == str(manager.partitions)
    assert "not isolated" in created["warnings"]
    assert manager.tables(0, 1, 3) == ["ffff", "8010 ffff", "ffff"]
    assert group_of(manager, 0x7FFF) == [4, 3]

    change(manager, partitions=[ISOLATING_DEFAULT, tenant(0x20, 3, 4, index0=True)])
    assert manager.tables(0, 1, 3, 5) == ["ffff", "8010 7fff", "8020 7fff", "7fff"]

    moves = [tenant(0x10, 2, members_mode="remove"), tenant(0x20, 2, members_mode="add")]
    change(manager, partitions=moves)
    assert manager.tables(1, 2) == ["8010 7fff", "8020 7fff"]
    assert not manager.module("ib_partition", partitions=moves)["changed"]

    change(manager, partitions=[], exclusive=True, managed_pkeys="all")
    assert manager.tables(0, 1, 2) == ["ffff", "7fff", "7fff"]
    assert manager.pid == pid


def test_removing_the_only_rule_does_not_open_the_fabric(start_lab):
    manager = start_lab(partitions=TENANT_RULE).master
    change(manager, pkey=0x10, state="absent")
    assert manager.tables(0, 1) == ["ffff", "7fff"]


def test_host_name_among_good_rules(start_lab):
    """One such line once cost a site all its isolation."""
    text = f"{DEFAULT_RULE}bad=0x20 : node01 ;\n{TENANT_RULE}"
    manager = start_lab(partitions=text).master
    assert manager.tables(1) == ["ffff"]

    for result in (
        manager.module("ib_partition", fails=True, **tenant(0x30, 1)),
        manager.module("opensm_sweep", fails=True),
    ):
        assert result["line"] == 2
        assert re.search("line 2: the member 'node01'.*wide open", result["msg"])
    info = manager.module("ib_partition_info")
    assert (info["rejected"], info["findings"][0]["line"], len(info["partitions"])) == (True, 2, 1)
    assert manager.partitions.read_text() == text

    replaced = change(manager, partitions=[ISOLATING_DEFAULT, tenant(0x10, 1)], exclusive=True, managed_pkeys="all")
    assert "had been running open" in replaced["warnings"]
    with open(replaced["backup_file"]) as backup:
        assert backup.read() == text
    assert manager.tables(1, 2) == ["7fff 8010", "7fff"]


@pytest.mark.parametrize(
    "text",
    [
        (DEFAULT_RULE + TENANT_RULE).replace("\n", "\r\n"),
        f"\ufeff# tenants\n{DEFAULT_RULE}{TENANT_RULE}",
        DEFAULT_RULE + TENANT_RULE.replace(";", "\n;"),
        DEFAULT_RULE + TENANT_RULE.replace(";", ";;"),
        DEFAULT_RULE + TENANT_RULE.replace(";", "\n  mgid=ff12::1; # all nodes"),
        DEFAULT_RULE + TENANT_RULE.replace(": ", f": {FAR_AWAY}, "),
        f"# {'word ' * 900}\n{DEFAULT_RULE}{TENANT_RULE}",
    ],
    ids=["CRLF", "byte-order mark", "lone semicolon", "two semicolons", "bare mgid", "long list", "long comment"],
)
def test_plain_meaning_is_mended(start_lab, text):
    manager = start_lab(partitions=text).master
    assert manager.tables(1) == ["ffff"]
    result = change(manager, members_mode="add", **tenant(0x10, 1))
    assert result["changed"]
    assert "had been running open" in result["warnings"]
    assert manager.tables(0, 1, 2, 3) == ["ffff", "7fff 8010", "7fff 8010", "7fff"]


def test_units_make_a_group_where_bad_codes_made_none(start_lab):
    """A site wrote rate=1 for "slowest", and got no IPoIB group."""
    manager = start_lab(partitions=f"{DEFAULT_RULE}a=0x10, ipoib, rate=1, mtu=4096 : ALL=full;\n").master
    assert group_of(manager, 0x10) == []
    assert [finding["id"] for finding in manager.module("ib_partition_info")["findings"]] == ["bad-group-code"] * 2

    result = change(manager, pkey=0x10, mtu=2048, rate_gbps=2.5)
    assert (group_of(manager, 0x10), result["restart_required"], result["warnings"]) == ([4, 2], False, "")


def test_rate_and_sl_that_this_daemon_cannot_honour(manager):
    assert "rates up to 600" in manager.module("ib_partition", pkey=0x10, rate_gbps=800, fails=True)["msg"]
    assert "option qos is off" in manager.module("ib_partition", pkey=0x10, sl=3)["warnings"]


def test_live_group_needs_a_restart_until_it_gets_one(start_lab):
    manager = start_lab(partitions=f"{DEFAULT_RULE}a=0x10, ipoib : ALL=full;\n").master
    assert change(manager, pkey=0x10, mtu=1024)["restart_pkeys"] == ["0x0010"]
    assert group_of(manager, 0x10) == [4, 3]
    assert not change(manager, pkey=0x10, mtu=2048)["restart_required"]
    change(manager, pkey=0x10, mtu=1024)
    assert manager.module("ib_partition", pkey=0x10, mtu=1024)["restart_required"]

    manager.restart()
    assert group_of(manager, 0x10) == [3, 3]
    assert not manager.module("ib_partition", pkey=0x10, mtu=1024)["restart_required"]


def test_twenty_concurrent_runs_lose_no_member(start_lab):
    manager = start_lab(hosts=21, partitions=DEFAULT_RULE).master
    runs = [manager.start_module("ib_partition", members_mode="add", **tenant(0x10, n)) for n in range(1, 21)]
    assert all(finish_module(run)["changed"] for run in runs)
    manager.module("opensm_sweep")
    assert manager.tables(*range(1, 21)) == ["7fff 8010"] * 20


@pytest.mark.parametrize("original", corpus("partitions", quick_share=1 / 2))
def test_real_files_take_an_edit_or_are_refused_as_opensm_refuses_them(start_lab, original):
    manager = start_lab(partitions=original.read_text()).master
    if "fragile-syntax" in [finding["id"] for finding in manager.module("ib_partition_info")["findings"]]:
        assert "Mended" in change(manager, partitions=[])["warnings"]  # OpenSM loads such a file only most of the time.
        assert manager.partitions.read_bytes().replace(b",;", b";") == original.read_bytes()
    elif "retrying with default config" in manager.log:
        result = manager.module("ib_partition", fails=True, **tenant(0x555, 1))
        assert f"PARSE ERROR: line {result['line']}:" in manager.log
        assert manager.partitions.read_bytes() == original.read_bytes()
        return

    text, before = manager.partitions.read_bytes(), manager.tables(0, 1, 2)
    present = manager.module("ib_partition_info")["partitions"]
    assert not manager.module("ib_partition", partitions=present)["changed"]
    change(manager, **tenant(0x555, 1))
    assert manager.partitions.read_bytes().startswith(text)
    after = manager.tables(0, 1, 2)
    assert "8555" in after[1]
    assert [table.replace(" 8555", "") for table in after] == before
