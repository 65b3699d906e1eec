"""The playbooks on Selene's compute fabric of 5,007 ports. Where its dump is absent, a fat tree stands in for it."""

import random
import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import fold_hosts
from support.labs import host
from support.modules import IS_FULL, SHARED
from support.sites import DEFAULT, Site, has_path, partition

SELENE = SHARED / "corpus" / "topology" / "nvidia-selene-compute.txt"
PAIRS = 200 if IS_FULL else 40


def fabric():
    """The lab's parameters, the tenants' hosts, and the numbers of all ports and of adapters' ports."""
    if not SELENE.exists():
        return {"hosts": 4440, "managers": [host(0)]}, [f"node{number:04d}" for number in range(1, 4440)], 5028, 4440
    names = load_topology(SELENE).names
    hosts = sorted({name.host for name in names.values() if re.fullmatch(r"luna-\d{4}", name.host)})
    manager = next(f"{guid:#018x}" for guid, name in sorted(names.items()) if not name.host.startswith("luna-"))
    return {"topology": str(SELENE), "managers": [manager]}, hosts, 5007, 4341


@pytest.mark.larger_in_full
def test_eight_tenants_on_a_supercomputer(start_lab, tmp_path):
    parameters, hosts, all_ports, adapter_ports = fabric()
    ranges = [",".join(fold_hosts(hosts[len(hosts) * n // 8 : len(hosts) * (n + 1) // 8])) for n in range(8)]
    lab = start_lab(**parameters, timeout=300)
    site = Site(
        tmp_path / "site",
        lab,
        fabric_managed_pkeys="all",
        fabric_partitions=[DEFAULT, *(partition(0x10 + n, f"tenant{n}", hosts) for n, hosts in enumerate(ranges))],
        fabric_rules=[{"name": "tenants never meet", "isolate": ranges}],
    )
    site.topology_file.unlink()
    site.run("discover")
    site.run("plan")
    plan = site.output("plan.json")
    if IS_FULL:  # Its twin is a second fabric of this size.
        assert f"the tables of {all_ports:,} ports are as planned" in site.run("rehearse").output
    applied = site.run("apply", fabric_allow="mass_change", fabric_plan_digest=plan["digest"])
    assert f"{all_ports:,} of {all_ports:,} ports" in applied.output
    assert "No drift" in site.run("verify").output

    classes, rng, verdicts = plan["reach"]["classes"], random.Random(1), []
    assert sum(len(each["port_guids"]) for each in classes) == adapter_ports
    while len(verdicts) < PAIRS:
        a = rng.randrange(len(classes))
        b = rng.choice([a, rng.randrange(len(classes))])
        ports = [rng.choice(classes[index]["port_guids"]) for index in (a, b)]
        if ports[0] != ports[1]:
            verdicts.append(b in classes[a]["reaches_after"])
            assert has_path(lab.master, *ports) == verdicts[-1], ports
    assert PAIRS / 4 < sum(verdicts) < PAIRS * 3 / 4
