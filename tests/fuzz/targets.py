"""The parsers to fuzz. A new one is one line in TARGETS: what to call, and the valid inputs to start from."""

import json
import random
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from fuzz import cabling, partitions, replies, routing, settings, sites, switch_output
from support.modules import ROOT
from support.random_files import random_file

_ODD_WORDS = ["\r\n", "\r", "\t", "\0", "\ufeff", "\u00a0", "\u0663", "\u2028", "0x", "-1", "9" * 30, "\\", "null"]


class Target(NamedTuple):
    check: Callable[[bytes], object]  # It may raise FabricError. Anything else, a failed assert too, is a fault.
    seeds: Callable[[], list[bytes]]

    def words(self):
        """What mutations insert."""
        found = {word for seed in self.seeds() for word in re.findall(rb"\w{2,20}|\W", seed)}
        return sorted(found.union(word.encode() for word in _ODD_WORDS))


def on_text(check):
    return lambda data: check(data.decode("utf-8", "replace"))


def files(*patterns):
    return lambda: [path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def texts(*samples):
    return lambda: [sample.encode() for sample in samples]


def _partitions_files():
    cases = json.loads((ROOT / "tests/data/partitions.json").read_text())
    generated = [random_file(random.Random(seed), partitions.GUIDS) for seed in range(60)]
    return [*(case["file"].encode() for case in cases if case["file"]), *generated, partitions.PLAIN_FILE]


TARGETS = {
    "partitions": Target(partitions.check_reading, _partitions_files),
    "partition_edits": Target(partitions.check_edit, _partitions_files),
    "opensm_conf": Target(settings.check_options_file, texts(settings.OPTIONS_FILE)),
    "command_line": Target(on_text(settings.check_command_line), texts(*settings.COMMAND_LINES)),
    "service_settings": Target(settings.check_service_settings, texts(*settings.SERVICE_FILES)),
    "values": Target(on_text(settings.check_value), texts(*settings.VALUES)),
    "topology_file": Target(on_text(sites.check_topology_file), texts(sites.TOPOLOGY_FILE)),
    "ibnetdiscover": Target(on_text(sites.check_dump), lambda: [*files("tests/data/*.topo")(), *sites.SMALL_DUMPS]),
    "node_name_map": Target(on_text(sites.check_node_name_map), texts(sites.NODE_NAME_MAP)),
    "cabling_text": Target(cabling.check_plan, texts(*cabling.PLANS)),
    "cabling_sheet": Target(cabling.check_sheet, cabling.sheets),
    "selectors": Target(on_text(sites.check_selectors), texts(*sites.SELECTORS)),
    "fabric_variables": Target(on_text(sites.check_variables), texts(*sites.VARIABLES)),
    "switch_output": Target(on_text(switch_output.check_output), texts(*switch_output.OUTPUTS)),
    "port_list": Target(on_text(switch_output.check_port_list), texts(*switch_output.PORT_LISTS)),
    "ufm_replies": Target(replies.check_ufm_reply, texts(*replies.UFM_REPLIES)),
    "sa_replies": Target(replies.check_sa_reply, lambda: replies.SA_REPLIES),
    "qos_policy": Target(routing.check_policy_file, texts(*routing.POLICY_FILES)),
    "qos_value": Target(on_text(routing.check_qos_value), texts(*routing.QOS_VALUES)),
    "hop_weights": Target(routing.check_hop_weights, texts(*routing.WEIGHTS_FILES)),
}


def survives(name, data):
    """Whether the input was accepted."""
    with suppress(FabricError):
        TARGETS[name].check(data)
        return True
    return False
