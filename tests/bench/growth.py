"""Every playbook at a usual size, and at ten times the ports, the tenants, the rules, and all three."""

import json
import re
import sys
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from bench.measuring import cost_of, row

from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import render_topology_file
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import fold_hosts
from support.labs import Lab, wait_until
from support.sites import Site, git, topology_of
from support.tenancy import Tenancy


class Size(NamedTuple):
    ports: int
    tenants: int
    rules: int

    def __str__(self):
        return f"{self.ports:,} ports, {self.tenants:,} tenants and {self.rules:,} rules"


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float
    output_bytes: int


USUAL = Size(400, 20, 20)
TENFOLD = {
    "ports": USUAL._replace(ports=4000),
    "tenants": USUAL._replace(tenants=200),
    "rules": USUAL._replace(rules=200),
    "all three": Size(4000, 200, 200),
}
# In the order of a site's first day, from an open fabric. With each is the file that shows that it did its job.
PLAYBOOKS = {
    "discover": "topology.yml",
    "validate": ".plan/plan.json",
    "plan": ".plan/plan.json",
    "rehearse": ".plan/verdict.json",
    "apply": ".plan/verdict.json",
    "verify": ".plan/verdict.json",
    "audit": ".plan/audit.json",
    "health": ".plan/health.json",
    "selfcheck": ".plan/selfcheck.json",
    "explain": ".plan/explain.json",
    "history": ".plan/history.json",
    "export": ".plan/export.json",
    "adopt": "adopted/group_vars/ib_subnet_managers/fabric.yml",
    "review": ".plan/plan.json",
}
_OPEN = "Default=0x7fff, ipoib : ALL=full;\n"
_REACHES_BEFORE = re.compile(rb'"reaches_before": \[[^]]*\]')


def compare(folder, _options):
    usual = _on_a_lab(folder / "usual", USUAL)
    larger = {name: _on_a_lab(folder / name.replace(" ", "-"), size) for name, size in TENFOLD.items()}
    yield f"Usual is {USUAL}. The ratios are of CPU time, peak memory and output."
    yield f"| Playbook | Usual | {' | '.join(f'Tenfold: {name}' for name in larger)} |"
    for playbook, cost in usual.items():
        own = f"{cost.cpu_seconds:.1f} s, {cost.megabytes:.0f} MB, {cost.output_bytes / 1000:.0f} kB"
        yield f"| `{playbook}` | {own} | {' | '.join(_ratios(each[playbook], cost) for each in larger.values())} |"
    most = max(a / b for each in larger.values() for name in usual for a, b in zip(each[name], usual[name]))
    yield row("the largest of these", most, 1, "", at_most=15)


def compare_largest(folder, _options):
    """`validate` from an open fabric, at sizes where Ansible's own start hides nothing."""
    sizes = Size(4000, 100, 100), Size(40_000, 1000, 1000), Size(40_000, 1000, 1), Size(4000, 2000, 1)
    sites = [_site(folder / str(place), size) for place, size in enumerate(sizes)]
    tenth, large, one_rule, crowded = (_run(site, "validate") for site in sites)
    yield f"validate of {sizes[1]}: {large.cpu_seconds:.1f} s, {large.megabytes:.0f} MB"
    yield row("its CPU time, to a tenth of each", large.cpu_seconds, tenth.cpu_seconds, at_most=12)
    yield row("its memory", large.megabytes, tenth.megabytes, "MB", at_most=12)
    yield row("its output", large.output_bytes / 1e6, tenth.output_bytes / 1e6, "MB", at_most=15)
    yield row("memory for each rule, to 0.5 MB", (large.megabytes - one_rule.megabytes) / 999, 0.5, "MB", at_most=1)
    for size, site, cost in ((sizes[0], sites[0], tenth), (sizes[1], sites[1], large), (sizes[3], sites[3], crowded)):
        own = sum(map(len, _REACHES_BEFORE.findall((site.folder / ".plan/plan.json").read_bytes())))
        yield f"reaches_before of {size.tenants:,} tenants: {own / 1e6:.2f} MB, in a run of {cost.megabytes:.0f} MB"


def _on_a_lab(folder, size):
    folder.mkdir()
    lab = Lab(folder / "lab", hosts=size.ports, options={"force_log_flush": True, "sweep_interval": 0}, timeout=900)
    try:
        wait_until(lambda: "SUBNET UP" in lab.master.log, 900)
        site = _site(folder / "site", size, lab)
        site.topology_file.unlink()
        costs = {playbook: _run(site, playbook) for playbook in PLAYBOOKS if playbook != "review"}
    finally:
        lab.stop()
    return {**costs, "review": _run(_site_with_a_new_host(folder / "branch", size), "review")}


def _site_with_a_new_host(folder, size):
    """Every rule against ALL_CAS then covers one more port. It fills the last leaf, so the tree keeps its shape."""
    site = _site(folder, size._replace(ports=size.ports - 1))
    site.write_inventory()
    for words in (["init"], ["add", "hosts.json", "topology.yml"], ["commit", "-m", "Base"]):
        git(site.folder, *words)
    site.topology_file.write_text(render_topology_file(topology_of(size.ports)))
    return site


def _site(folder, size, lab=None):
    """The hosts are dealt out to the tenants like cards, so no short range names a tenant."""
    topology = topology_of(size.ports)
    tenancy = Tenancy(topology, size.tenants)
    hosts = [host for tenant in tenancy.tenants for host in tenant]
    tenancy.tenants = [hosts[first :: size.tenants] for first in range(size.tenants)]
    ranges = [",".join(fold_hosts(tenant)) for tenant in tenancy.tenants]
    against_all = ([own, ["ALL_CAS", "!node0000", f"!{own}"]] for own in ranges)
    sides = [*against_all, *map(list, combinations(ranges[:30], 2))][: size.rules]
    site = Site(folder, lab, topology, **tenancy.variables(), opensm_timeout=900)
    site.variables["fabric_rules"] = [{"isolate": each} for each in sides]
    (folder / "open.conf").write_text(_OPEN)
    return site


def _run(site, playbook):
    """The output is what it prints and the files that it writes, apart from `reaches_before`."""
    extra = {
        "validate": {"fabric_baseline": "open.conf"},
        "apply": {"fabric_allow": "mass_change"},
        "explain": {"fabric_from": "node0001", "fabric_to": "node0002"},
        "review": {"fabric_inventory": str(site.folder / "hosts.json"), "fabric_base": "HEAD"},
        "adopt": {"fabric_adopt_dir": "adopted"},
    }
    inventory = ["-i", site.write_inventory()]
    command = [Path(sys.executable).with_name("ansible-playbook"), *(inventory if playbook != "review" else [])]
    command += [f"ibfabric.core.{playbook}", "-e", json.dumps(extra.get(playbook, {}))]
    for file in site.folder.glob(".plan/*"):
        file.unlink()
    earlier, printed = set(site.folder.rglob("*")), site.folder / f"{playbook}.log"
    may_fail = "|| true" if playbook == "audit" else "|| { tail -n 30 $0 >&2; false; }"  # The lab's keys are exposed.
    cost = cost_of("sh", "-c", f'"$@" >$0 2>&1 {may_fail}', printed, *command)
    written = [path for path in set(site.folder.rglob("*")) - earlier if path.is_file()]
    assert site.folder / PLAYBOOKS[playbook] in written, printed.read_text()[-3000:]
    size = sum(len(_REACHES_BEFORE.sub(b"", path.read_bytes())) for path in written)
    return Cost(cost.cpu_seconds, cost.megabytes, size)


def _ratios(cost, usual):
    return " / ".join(f"{a / b:.1f}" for a, b in zip(cost, usual))
