"""What must hold for any partitions.conf."""

import json
import random
import zlib

from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.editing import edit_partitions
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.findings import misreadings, rejection
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import Dialect, interpret, read
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.syntax import parse
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import parse_intent
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import EndPort
from support.random_files import random_task

GUIDS = [0x0002C90300A00001 + 0x10 * number for number in range(5)]
PLAIN_FILE = b"""Default=0x7fff, ipoib : ALL=limited, SELF=full;
a=0x0010, indx0, defmember=full :  # blue
    0x0002c90300a00011,  # node1; rack 2
    0x0002c90300a00021=limited
    , ALL_SWITCHES=both ; # end
b=0x0020 : 0x0002c90300a00031
  ;
"""


def check_reading(content):
    text = content.decode("latin-1")
    parsed = parse(text)
    assert parsed.error or parsed.hazards or parsed.document.render() == text
    skimmed, cut = (_all_about(interpret(parse(text, True, skims), Dialect()), content) for skims in (True, False))
    assert skimmed == cut


def _all_about(reading, content):
    findings = misreadings(reading, allow_both_pkeys=False), rejection(reading, content)
    assert reading.is_open == bool(findings[1])
    described = json.dumps([partition.describe() for partition in reading.partitions.values()])
    tables = reading.predict(map(EndPort, GUIDS), GUIDS[0])
    tokens = [(token.lead, token.text, token.line) for rule in reading.parsed.document.rules for token in rule.body]
    return findings, described, tables, reading.multicast_groups(), reading.error, reading.parsed.hazards, tokens


def check_edit(content):
    intent, before = parse_intent(**random_task(random.Random(zlib.crc32(content)), GUIDS)), read(content)
    try:
        edited = edit_partitions(content, intent).content
    except FabricError as error:
        assert "report this" not in str(error), intent  # noqa: PT017
        return
    after = read(edited)
    assert not after.is_open
    assert not after.parsed.hazards
    assert edit_partitions(edited, intent).content == edited
    for asked in intent.requests:
        _check_request(asked, after.partitions.get(asked.pkey))
    if not before.is_open and not before.parsed.hazards:
        touched = {asked.pkey for asked in intent.requests} | (intent.managed_pkeys or set()) - {0x7FFF}
        for pkey in {*before.partitions, *after.partitions} - touched:
            assert after.partitions.get(pkey) == before.partitions.get(pkey)


def _check_request(asked, partition):
    if not asked.present:
        assert partition is None
    elif asked.members_mode == "remove":
        assert partition is None or partition.members.keys().isdisjoint(asked.members)
    else:
        assert partition.members.items() >= asked.members.items()
        assert asked.members_mode == "add" or asked.pkey == 0x7FFF or partition.members == asked.members
        assert asked.name in (None, partition.name)
        assert asked.ipoib in (None, partition.ipoib)
        assert vars(partition.settings).items() >= asked.settings.items()
