"""What must hold for any change: the plan lists it, `verify` sees it, and `apply` does that and no more."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from support.labs import wait_until
from support.qos import path

# Logs, dumps and caches of OpenSM and of the simulator, and the collection's backups and records.
_NOT_CONFIGURATION = re.compile(
    r"opensm\.(log|out|pid|fdbs|mcfdbs)|opensm-.*\.(lst|dump)|(guid2lid|guid2mkey|neighbors)(\.tmp)?|sys-\d+|\.ibfabric"
)
_NAVIGATION = ("configure terminal", "exit", "yes")
_FIELDS_OF_A_CHANGE = {"host", "area", "target", "summary", "consent", "stage", "files"}


def snapshot(*folders, root=""):
    """Each file's content and time, by its path below `root`. A rewrite with the same bytes shows too."""
    files = {}
    for folder in folders:
        for parent, children, names in os.walk(folder):
            children[:] = [name for name in children if not _NOT_CONFIGURATION.fullmatch(name)]
            for file in (Path(parent, name) for name in names if not _NOT_CONFIGURATION.fullmatch(name)):
                if not file.is_symlink():
                    files[str(file).removeprefix(str(root))] = (file.read_bytes(), file.stat().st_mtime_ns)
    return files


def files_of(lab):
    return snapshot(*(manager.folder for manager in lab.managers))


def touched(before, after):
    return {file for file in before.keys() | after.keys() if before.get(file) != after.get(file)}


def sweeps(manager):
    """The heavy sweeps that a master has ended. It needs the option `force_log_flush`."""
    return manager.log.count("SUBNET UP")


def uplinks_in_use(manager):
    """Port 21 + N of a leaf leads to spine N."""
    return set(re.findall(r"0x\w{4} 0(2\d) : \(Channel Adapter", manager.tool("dump_fts")))


def routes_in_use(manager, switch, ports):
    """All tables, as opensm_preloaded_routes takes them, with these `ports` by LID on one switch."""
    tables = []
    for guid, text in re.findall(r"(?s)guid (0x\w{16}) \((.*?)valid lids", manager.tool("dump_fts")):
        found = {int(lid, 16): int(port) for lid, port in re.findall(r"(?m)^(0x\w{4}) (\d+) ", text)}
        if guid == switch:
            found.update(ports)
        tables.append({"switch": guid, "routes": [{"lid": lid, "port": port} for lid, port in found.items()]})
    return tables


def subnet_timeout(manager):
    """The option as OpenSM runs with it: it is the packet life of each path in the tenant 0x10."""
    return path(manager, 2, 3, 0x10).get("pkt_life", 0) & 0x3F


def planned(site, **variables):
    site.run("plan", **variables)
    return site.output("plan.json")


def empty_plan(site):
    plan = planned(site)
    assert (plan["changed"], plan["changes"]) == (False, [])
    return plan


@dataclass
class Case:
    """A new value for a variable, and how to see on the host or the fabric that it is in force."""

    variable: str
    value: object  # Or a function of the site.
    is_in_force: Callable  # Of the site.
    consent: list = field(default_factory=list)
    prepare: Callable = None  # Of the site.

    def set_on(self, site):
        if self.prepare:
            self.prepare(site)
        site.variables[self.variable] = self.value(site) if callable(self.value) else self.value


def prove_cases(site, cases, read_files, ufms=()):
    """Each case starts from the empty plan that the one before has ended with."""
    digests = {empty_plan(site)["digest"]}
    for case in cases:
        print("Changing", case.variable)  # Pytest shows it with a failure.
        case.set_on(site)
        assert not case.is_in_force(site), "the case would prove nothing"
        plan = prove_change(site, read_files, case.consent, ufms)
        wait_until(partial(case.is_in_force, site))  # A run may return before routing ends.
        assert plan["digest"] not in digests
        digests |= {plan["digest"], empty_plan(site)["digest"]}


def prove_change(site, read_files, consent=(), ufms=()):
    """Plans, verifies and applies the site's variables as they are now. Returns the plan."""
    before, earlier_writes = read_files(), [len(ufm.writes) for ufm in ufms]
    plan = planned(site)
    assert (plan["changed"], bool(plan["changes"])) == (True, True)
    assert all(change.keys() >= _FIELDS_OF_A_CHANGE and change["summary"] for change in plan["changes"])
    assert site.run("verify", fails=True).result["drift"]
    assert touched(before, read_files()) == set(), "plan and verify only read"
    assert [len(ufm.writes) for ufm in ufms] == earlier_writes

    run = site.run("apply", fabric_plan_digest=plan["digest"], fabric_allow=list(consent))
    assert touched(before, read_files()) == {file for change in plan["changes"] for file in change["files"]}
    assert set(run.changed) >= {change["host"] for change in plan["changes"]}
    commands = {switch["name"]: switch["commands"] for switch in plan["switches"]}
    for name, switch in site.switches.items():
        assert _without_navigation(switch.writes) == _without_navigation(commands.get(name, []))
    sent = [request for ufm, count in zip(ufms, earlier_writes) for request in ufm.writes[count:]]
    listed = " ".join(request for manager in plan["managers"] for request in manager.get("requests", ()))
    assert list(map(_method_and_key, sent)) == re.findall(r"\b(?:POST|PUT|DELETE) 0x\w{4}", listed)
    return plan


def _without_navigation(commands):
    return [command for command in commands if command not in _NAVIGATION]


def _method_and_key(request):
    key = request.body["pkey"] if request.body else re.search(r"0x\w+", request.path)[0]
    return f"{request.method} {int(key, 16):#06x}"
