"""The playbooks on a real fabric of 5,007 ports. It takes minutes, so it runs with the full soak."""

import random
import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.modules import SHARED, only_in_full
from support.sites import DEFAULT, Site, has_path, partition

SELENE = SHARED / "corpus" / "topology" / "nvidia-selene-compute.txt"


@pytest.mark.skipif(not SELENE.exists(), reason="the shared corpus is absent")
@only_in_full
def test_eight_tenants_on_a_supercomputer(start_lab, tmp_path):
    names = load_topology(SELENE).names
    numbers = sorted({name.host[5:] for name in names.values() if re.fullmatch(r"luna-\d{4}", name.host)})
    ranges = [f"luna-[{','.join(numbers[len(numbers) * n // 8 : len(numbers) * (n + 1) // 8])}]" for n in range(8)]
    manager = next(f"{guid:#018x}" for guid, name in sorted(names.items()) if not name.host.startswith("luna-"))
    lab = start_lab(topology=str(SELENE), managers=[manager], timeout=300)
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
    assert "the tables of 5,007 ports are as planned" in site.run("rehearse").output
    site.run("apply", fabric_allow="mass_change", fabric_plan_digest=plan["digest"])
    assert "No drift" in site.run("verify").output

    classes, rng, verdicts = plan["reach"]["classes"], random.Random(1), []
    assert sum(len(each["port_guids"]) for each in classes) == 4341
    while len(verdicts) < 200:
        a = rng.randrange(len(classes))
        b = rng.choice([a, rng.randrange(len(classes))])
        ports = [rng.choice(classes[index]["port_guids"]) for index in (a, b)]
        if ports[0] != ports[1]:
            verdicts.append(b in classes[a]["reaches_after"])
            assert has_path(lab.master, *ports) == verdicts[-1], ports
    assert 50 < sum(verdicts) < 150
