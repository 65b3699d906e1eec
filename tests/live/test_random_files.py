"""Random files and edit sequences against real OpenSM. `--cases 5000` is the full run."""

import os
import random
import signal
import subprocess
from collections import Counter

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.editing import edit_partitions
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import read
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import parse_intent
from ansible_collections.ibfabric.core.plugins.module_utils._model.tables import Table
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import EndPort
from support.commented_files import commented_file, membership_task, without_comments
from support.labs import wait_until
from support.random_files import random_file, random_task

# Three adapters, a switch and a router: every keyword names someone.
TOPOLOGY = """Switch 8 "S-0002c90200b00000" # "switch"
[1] "H-0002c90300a00000"[1](2c90300a00001) # "a"
[2] "H-0002c90300a00010"[1](2c90300a00011) # "b"
[3] "H-0002c90300a00020"[1](2c90300a00021) # "c"
[4] "R-0002c90400a00000"[1](2c90400a00001) # "router"
Ca 1 "H-0002c90300a00000"
Ca 1 "H-0002c90300a00010"
Ca 1 "H-0002c90300a00020"
Rt 1 "R-0002c90400a00000"
"""
ADAPTERS = [0x0002C90300A00001, 0x0002C90300A00011, 0x0002C90300A00021]
PORTS = [
    *(EndPort(guid, "adapter", 64) for guid in ADAPTERS),
    EndPort(0x0002C90200B00000, "switch", 8),
    EndPort(0x0002C90400A00001, "router", 64),
]
ROUTES = ["0", "0,1,2", "0,1,3", "0,1", "0,1,4"]
GUIDS = [port.guid for port in PORTS]


class Daemon:
    def __init__(self, manager):
        self.manager = manager

    def load(self, content, restart):
        """Returns the ports' tables, and whether OpenSM logged that it dropped the file."""
        manager = self.manager
        (manager.folder / "next").write_bytes(content)
        (manager.folder / "next").replace(manager.partitions)
        os.truncate(manager.folder / "opensm.log", 0)
        if restart:
            subprocess.run([manager.folder / "restart"], check=True)
        else:
            manager.wait_for_signals()
            os.kill(manager.pid, signal.SIGHUP)
        wait_until(lambda: "SUBNET UP" in manager.log)
        slots = [manager.slots("-D", route) for route in ROUTES]
        tables = {guid: Table.of_slots([int(key, 16) for key in keys]) for guid, keys in zip(GUIDS, slots)}
        return tables, "retrying with default config" in manager.log


def predicted(content, allow_both):
    reading = read(content)
    tables = reading.predict(PORTS, ADAPTERS[0], allow_both)
    return {guid: Table(table.index0, table.keys) for guid, table in tables.items()}, reading.is_open


def reads_uninitialised_memory(content):
    """OpenSM runs past the end of a line that is longer than all before it. Nothing can predict that; we warn."""
    reading, lengths = read(content), [len(line) for line in content.split(b"\n")]
    return not reading.error and any(
        lengths[line - 1] >= max(lengths[:line]) - 1 for line, _cause in reading.parsed.hazards
    )


def memberships(table, pkey):
    return {key for key in table.keys if key & 0x7FFF == pkey}


def assert_meaning_of_edit(intent, before, after, allow_both):
    """Judged without the parser: exact lists give the narrowest member's membership, and other keys stay."""
    for asked in intent.requests:
        if asked.present and (asked.members_mode != "exact" or asked.pkey == 0x7FFF):
            continue
        for port in PORTS[:3]:
            names = [*["SELF"] * (port.guid == ADAPTERS[0]), port.guid, "ALL_CAS", "ALL"]
            membership = next((asked.members[name] for name in names if name in (asked.members or ())), None)
            full = {asked.pkey | 0x8000}
            keys = {
                None: set(),
                "limited": {asked.pkey},
                "full": full,
                "both": full | ({asked.pkey} if allow_both else full),
            }
            assert memberships(after[port.guid], asked.pkey) == keys[membership]
    if before and not intent.exclusive:
        listed = {asked.pkey for asked in intent.requests}
        for port in PORTS[:3]:
            old, new = ({key for key in side[port.guid].keys if key & 0x7FFF not in listed} for side in (before, after))
            assert old == new


@pytest.mark.parametrize("allow_both", [False, True])
def test_prediction_and_edits_agree_with_opensm(start_lab, tmp_path, request, allow_both):
    (tmp_path / "fabric.txt").write_text(TOPOLOGY)
    options = {
        "keep_pkey_indexes": False,
        "force_log_flush": True,
        "allow_both_pkeys": allow_both,
        "sweep_on_trap": False,
    }
    daemon = Daemon(start_lab(topology=str(tmp_path / "fabric.txt"), options=options, strict=False).master)
    first, count = request.config.getoption("first_seed"), Counter()

    for seed in range(first + allow_both, first + request.config.getoption("cases"), 2):
        rng = random.Random(seed)
        content = random_file(rng, GUIDS)
        tables, rejected = daemon.load(content, restart=True)
        if rejected and reads_uninitialised_memory(content):
            count["files that fail by chance"] += 1
            continue
        assert (tables, rejected) == predicted(content, allow_both), (seed, content)
        count["rejected files" if rejected else "accepted files"] += 1

        for _step in range(rng.randrange(1, 4)):
            intent = parse_intent(**random_task(rng, GUIDS))
            try:
                edit = edit_partitions(content, intent)
            except FabricError as error:
                assert "report this" not in str(error), (seed, content)  # noqa: PT017
                count["refused edits"] += 1
                continue
            if edit.content == content:
                continue
            before = None if rejected or edit.warnings else tables
            content = edit.content
            tables, rejected = daemon.load(content, restart=False)
            assert (tables, False) == (predicted(content, allow_both)[0], rejected), (seed, content)
            if all(len(table.keys) < 50 for table in (*tables.values(), *(before or {}).values())):
                assert_meaning_of_edit(intent, before, tables, allow_both)
            count["edits"] += 1
    print(dict(count))
    assert count["edits"] > count["rejected files"] > 0


def test_comments_change_no_table(start_lab, tmp_path, request):
    """OpenSM reads an edited file with comments as it reads the same edit of the file without them."""
    (tmp_path / "fabric.txt").write_text(TOPOLOGY)
    options = {"keep_pkey_indexes": False, "force_log_flush": True, "sweep_on_trap": False}
    daemon = Daemon(start_lab(topology=str(tmp_path / "fabric.txt"), options=options, strict=False).master)
    seen = []
    for seed in range(request.config.getoption("cases") // 8):
        rng = random.Random(seed)
        content = commented_file(rng, GUIDS).encode()
        saved = content.replace(b"\n", b"\r\n") if seed % 4 == 0 else content
        intent = parse_intent(membership_task(rng, GUIDS))
        try:
            edits = [edit_partitions(each, intent).content for each in (saved, without_comments(content))]
        except FabricError:
            continue
        (tables, rejected), bare = (daemon.load(each, restart=False) for each in edits)
        assert not rejected, (seed, edits[0])
        assert (tables, rejected) == bare == predicted(edits[1], allow_both=False), (seed, edits)
        seen.append(tables)
    assert any(tables != seen[0] for tables in seen)
