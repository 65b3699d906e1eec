"""Properties of the editor that need no daemon. tests/live judges the same edits by the ports."""

import random
import re
from collections import Counter

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.editing import edit_partitions
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.findings import misreadings
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import read
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.rules import has_generated_key
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.syntax import parse
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import parse_intent
from support.random_files import random_file, random_task

GUIDS = [0x0002C90300A00001 + 0x10 * number for number in range(5)]


def comments(content):
    return Counter(comment.strip().removesuffix(b" (removed)") for comment in re.findall(rb"#.*", content))


def untouched_rules(reading, keys):
    kept = [rule.text for rule in reading.rules if rule.pkey not in keys and not has_generated_key(rule.text)]
    return Counter(tuple(token.text.rstrip(",") for token in (*rule.header, *rule.body)) for rule in kept)


@pytest.mark.parametrize("block", range(4))
def test_edits_keep_everything_else_and_are_idempotent(block, request):
    edits = 0
    size = request.config.getoption("cases") * 2
    for seed in range(block * size, (block + 1) * size):
        rng = random.Random(seed)
        content = random_file(rng, GUIDS)
        plain = parse(content.decode("latin-1"))
        assert plain.error or plain.hazards or plain.document.render().encode("latin-1") == content, seed
        for _step in range(3):
            intent, before = parse_intent(**random_task(rng, GUIDS)), read(content)
            try:
                edit = edit_partitions(content, intent)
            except FabricError as error:
                assert "report this" not in str(error), (seed, content, intent)  # noqa: PT017
                continue
            edits += 1
            after = read(edit.content)
            assert not after.is_open, seed
            assert edit_partitions(edit.content, intent).content == edit.content, seed
            misreadings(after)
            if not before.is_open and not before.parsed.hazards:
                keys = {asked.pkey for asked in intent.requests}
                keys |= (intent.managed_pkeys or set()) - {0x7FFF}
                assert comments(edit.content) == comments(content), (seed, content, edit.content)
                assert not untouched_rules(before, keys) - untouched_rules(after, keys), seed
                for pkey in before.partitions.keys() - keys:
                    assert after.partitions[pkey] == before.partitions[pkey], seed
            content = edit.content
    assert edits > size
