"""The process between ibsim and its clients that makes a lab strict. It runs in the lab's folder."""

from __future__ import annotations

import gc
import json
import os

from .clients import Clients
from .console import Console
from .loop import Loop
from .traffic import Traffic
from .wiring import Wiring

SETTINGS, WRONG_KEYS, SIMULATORS_CONSOLE = "relay.json", "wrong-keys.log", "ibsim.console"


def serve() -> None:
    with open(SETTINGS, encoding="utf-8") as file:
        settings = json.load(file)
    loop, wiring = Loop(), Wiring(settings["nodes"], settings["cables"])
    gc.disable()  # Nothing that is made from here on has cycles.
    clients = Clients(loop, wiring, settings["socket"], settings["simulators_socket"])
    with open(WRONG_KEYS, "a", encoding="utf-8") as wrong_keys:
        typed, simulator = os.open("console", os.O_RDWR), os.open(SIMULATORS_CONSOLE, os.O_WRONLY)
        traffic = Traffic(loop, wiring, clients, settings["agent_latency"] / 1000, wrong_keys, simulator)
        loop.watch(typed, Console(wiring, traffic, typed, simulator).read)
        clients.listen(traffic.from_program, traffic.from_simulator)
        loop.run()
