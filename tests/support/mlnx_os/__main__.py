"""Runs emulated switches in the background: `python -m support.mlnx_os start FOLDER NAME=MODEL...`, then `stop FOLDER`.

The folder gets switches.yml (an inventory), known_hosts, and NAME.log with each switch's logins and commands.
"""

import argparse
import os
import signal
import sys
from pathlib import Path

from ansible_collections.ibfabric.core.plugins.module_utils._system.processes import Process
from support.mlnx_os import EDR, HDR, MODULAR, NDR, EmbeddedManager, Switch, write_inventory

_MODELS = {"hdr": HDR, "ndr": NDR, "modular": MODULAR, "edr": EDR}
_LONGEST_LIFE = 3600


def start(arguments):
    arguments.folder.mkdir(parents=True, exist_ok=True)
    is_ready, says_ready = os.pipe()
    if os.fork():
        os.close(says_ready)
        sys.exit(0 if os.read(is_ready, 1) else f"the emulator did not start: see {arguments.folder}/emulator.out")
    os.setsid()
    with open(os.devnull) as nothing, open(arguments.folder / "emulator.out", "w") as output:
        for descriptor, file in enumerate((nothing, output, output)):
            os.dup2(file.fileno(), descriptor)
    switches = [new_switch(arguments, number) for number in range(len(arguments.switches))]
    write_inventory(arguments.folder, switches)
    (arguments.folder / "emulator.pid").write_text(str(os.getpid()))
    for number in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, lambda *details: sys.exit())
    signal.alarm(_LONGEST_LIFE)
    os.write(says_ready, b".")
    try:
        while True:
            signal.pause()
    finally:
        for switch in switches:
            switch.stop()


def new_switch(arguments, number):
    name, model = arguments.switches[number].split("=")
    switch = Switch(
        name,
        _MODELS[model],
        split_ready=not arguments.factory,
        factory=arguments.factory,
        manager=EmbeddedManager(arguments.lab, number) if arguments.lab else None,
        delay=arguments.delay,
    )
    log = (arguments.folder / f"{name}.log").open("w", buffering=1)
    switch.on_event = lambda kind, text: kind == "done" or log.write(f"{kind}: {text}\n")
    return switch


def stop(arguments):
    """The id may have been reused since, so the command line must fit too."""
    pid_file = arguments.folder / "emulator.pid"
    if pid_file.exists():
        process = Process.with_id(int(pid_file.read_text()))
        if process and b"support.mlnx_os\0start" in Path(f"/proc/{process.pid}/cmdline").read_bytes():
            process.send(signal.SIGTERM)
        pid_file.unlink()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("action", choices=["start", "stop"])
parser.add_argument("folder", type=lambda path: Path(path).resolve())
parser.add_argument("switches", nargs="*", metavar="NAME=MODEL", help=f"models: {', '.join(_MODELS)}")
parser.add_argument("--factory", action="store_true", help="no configuration, and not split-ready")
parser.add_argument("--delay", type=float, default=0, help="seconds for each command")
parser.add_argument("--lab", type=Path, help="a lab's folder, on whose switches the subnet managers run")
parsed = parser.parse_args()
{"start": start, "stop": stop}[parsed.action](parsed)
