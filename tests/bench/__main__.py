"""Runs both sides of each comparison in one go, and prints the ratios."""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

from bench import applying, explain, growth, health, large_inputs, switches

PARTS = {
    "apply": applying.compare,
    "apply-small": applying.compare_on_small,
    "health": health.compare,
    "explain": explain.compare,
    "validate": large_inputs.compare_validate,
    "edit": large_inputs.compare_edit,
    "growth": growth.compare,
    "rules": growth.compare_largest,
    "split": switches.compare,
    "largest": applying.run_once_on_largest,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--topology", type=Path, help="a dump or topology file; by default a generated fat tree")
    parser.add_argument("--hosts", type=int, default=4500, help="the size of that fat tree")
    parser.add_argument("--small-topology", type=Path, help="the same for the part apply-small; by default 576 hosts")
    parser.add_argument("--runs", type=int, default=3, help="each figure is the median of this many")
    options = parser.parse_args()
    for unknown in set(options.parts).difference(PARTS):
        parser.error(f"there is no part {unknown}")
    signal.signal(signal.SIGTERM, lambda *details: sys.exit(1))  # So that the lab is stopped.
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory(prefix="ibfabric-") as folder:
            for row in PARTS[name](Path(folder), options):
                print(row, flush=True)


main()
