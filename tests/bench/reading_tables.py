"""Runs on a lab's host. Takes each port's LID, and prints the seconds that we and smpquery need for all tables."""

import json
import subprocess
import sys
import time

from ansible_collections.ibfabric.core.plugins.module_utils._live.discovery import discover_subnet
from ansible_collections.ibfabric.core.plugins.module_utils._live.local_ports import local_ports
from ansible_collections.ibfabric.core.plugins.module_utils._live.mad import Access, open_channel

lids, access = json.load(sys.stdin), Access(local_ports()[0])
subnet = discover_subnet(access)

start = time.monotonic()
channel = open_channel(access)
tables = channel.pkey_tables(subnet)
ours = time.monotonic() - start
assert all(tables.values())
assert len(tables) == len(lids)

sample = list(lids.values())[::10]
start = time.monotonic()
for lid in sample:
    subprocess.run(["smpquery", "pkeys", lid], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(json.dumps([ours, (time.monotonic() - start) * len(lids) / len(sample)]))
