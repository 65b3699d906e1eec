"""Splitting the ports of many emulated switches, against a script."""

import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count

from bench.measuring import Cost, cost_of_playbook, in_turns, row, write_play

from support.mlnx_os import Switch, write_inventory

SWITCHES, SECONDS_A_COMMAND = 16, 0.05
_SCRIPT = """
import json, sys
from concurrent.futures import ThreadPoolExecutor
from netmiko import ConnectHandler

def split(host):
    login = {"port": host["ansible_port"], "username": host["ansible_user"], "password": host["ansible_password"]}
    with ConnectHandler(device_type="mellanox_mlnxos", host=host["ansible_host"], **login) as switch:
        switch.enable()
        commands = [f"interface ib 1/{port} module-type qsfp-split-2 force" for port in range(1, 41)]
        assert "%" not in switch.send_config_set(commands)
        switch.save_config()

hosts = json.load(open(sys.argv[1]))["ib_switches"]["hosts"].values()
with ThreadPoolExecutor(len(hosts)) as pool:
    list(pool.map(split, hosts))
"""


@contextmanager
def _fresh_switches(folder):
    folder.mkdir(parents=True)
    switches = [Switch(f"leaf{number}", delay=SECONDS_A_COMMAND) for number in range(SWITCHES)]
    try:
        yield write_inventory(folder, switches)
    finally:
        for switch in switches:
            switch.stop()
    assert [sum("qsfp-split-2" in line for line in switch.commands) for switch in switches] == [40] * SWITCHES


def compare(folder, options):
    folders = (folder / str(number) for number in count())
    play = write_play(folder / "split.yml", {"ibfabric.core.ib_port_split": {"ports": "1/1-1/40", "save": True}})

    def ours():
        with _fresh_switches(next(folders)) as inventory:
            return cost_of_playbook("-i", inventory, "--forks", SWITCHES, play)

    def script():
        with _fresh_switches(next(folders)) as inventory:
            start = time.monotonic()
            subprocess.run([sys.executable, "-c", _SCRIPT, inventory], check=True)
            return Cost(time.monotonic() - start, 0)

    playbook, plain = in_turns(options.runs, ours, script)
    yield row("splitting 40 ports on 16 switches, to a netmiko script", playbook.seconds, plain.seconds, at_most=2.5)
