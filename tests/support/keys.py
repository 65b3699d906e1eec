"""A protected fabric with a master and a standby, and ways to end a run or the master in the middle of a change."""

import re

from support.labs import QUICK_TAKEOVER, host, wait_until
from support.sites import TENANTS_FILE, Site, tenants

OLD = {"m_key": "0x01d5ec2e7aa00001", "sm_key": "0x01d5ec2e7bb00002", "sa_key": "0x01d5ec2e7cc00003"}
NEW = {"m_key": "0x2e35ec2e7dd00004", "sm_key": "0x2e35ec2e7ee00005", "sa_key": OLD["sa_key"]}
LEVEL_2 = {"m_key_protection_level": 2}
TENANT_TABLES = ["8010 7fff", "8010 7fff", "8020 7fff", "8020 7fff"]
# As a manager's sitecustomize.py, it acts once, just before or after a module's first call of a kind.
_TRAP = """
import os, signal, subprocess, time

kill = os.kill

def trapped(call, fits):
    def wrapper(*arguments, **keywords):
        if not fits(*arguments) or not os.path.exists(__file__):
            return call(*arguments, **keywords)
        os.unlink(__file__)
        if {after}:
            call(*arguments, **keywords)
        {action}
    return wrapper

{patch}
"""
_PATCHES = {
    "SIGTERM": "os.kill = trapped(kill, lambda pid, number: number == signal.SIGTERM)",
    "SIGHUP": "os.kill = trapped(kill, lambda pid, number: number == signal.SIGHUP)",
    "start": "subprocess.run = trapped(subprocess.run, lambda command: command[0].endswith('/restart'))",
}
KILL_MODULE = "kill(os.getpid(), signal.SIGKILL)"


def protected_site(start_lab, folder, keys=OLD, managers=2, **parameters):
    options = {**QUICK_TAKEOVER, "force_log_flush": True}
    protection = {**keys, **LEVEL_2} if keys else {}
    lab = start_lab(
        strict=True,
        managers=managers,
        partitions=TENANTS_FILE,
        options={**options, **protection},
        **{"packet_timeout": 100, **parameters},
    )
    site = Site(folder / "site", lab, **tenants(), fabric_opensm={**options, **protection})
    site.variables["fabric_waive"] += ["hasty-failover"]
    return site


def set_trap(manager, call, after=False, action=KILL_MODULE):
    """`call` is a signal, a start, or the name of a file that is put in its place."""
    patch = f"os.replace = trapped(os.replace, lambda source, target: os.path.basename(target) == {call!r})"
    trap = manager.folder / "trap"
    trap.mkdir(exist_ok=True)
    (trap / "sitecustomize.py").write_text(_TRAP.format(after=after, action=action, patch=_PATCHES.get(call, patch)))
    python = manager.folder / "python"
    if "PYTHONPATH" not in python.read_text():
        python.write_text(python.read_text().replace("exec ", f"PYTHONDONTWRITEBYTECODE=1 PYTHONPATH={trap} exec "))
    return trap / "sitecustomize.py"


def protection_of_ports(lab, key):
    """The key and level of each port that answers to this key, by its GUID, as infiniband-diags read them."""
    rows = re.findall(r"(?m)^\w\w\s+(\d+)\s+\d+ (0x\w{16})", lab.master.tool("ibnetdiscover", "-y", key, "-p"))
    found = {}
    for lid, guid in set(rows):
        text = lab.master.tool("smpquery", "-y", key, "-K", "portinfo", lid)
        found[guid] = (re.search(r"(?m)^Mkey:\.+(\w+)", text)[1], int(re.search(r"ProtectBits:\.+(\d)", text)[1]))
    return found


def assert_every_port_has(lab, key, level=2, ports=None):
    found = protection_of_ports(lab, key)
    assert len(found) == (ports or len(lab.ports))
    assert set(found.values()) == {(f"0x{int(key, 16):016x}", level)}


def assert_standby_takes_over(lab):
    """Its first sweep must reach every port, to mend a table that is made wrong on purpose."""
    master, standby = sorted(lab.managers, key=lambda manager: manager.state)
    assert (master.state, standby.state) == ("master", "standby")
    master.stop()
    wait_until(lambda: standby.state == "master", 60)
    wait_until(lambda: standby.tables(int(standby is not lab.master)) == ["ffff"])
    assert standby.tables(2, 3, 4, 5) == TENANT_TABLES
    assert host(5) in standby.lids()
