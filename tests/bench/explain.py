"""One question to `explain`, against `verify`."""

from bench.applying import bench_on
from bench.measuring import in_turns, row

from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.sites import topology_of


def compare(folder, options):
    topology = load_topology(options.topology) if options.topology else topology_of(options.hosts)
    with bench_on(folder, topology) as bench:
        bench.apply_a_move("-e", "fabric_allow=mass_change")
        tenant = bench.tenancy.tenants[0]
        question = ["-e", f"fabric_from={tenant[0]}", "-e", f"fabric_to={tenant[-1]}"]
        explain, verify = in_turns(
            options.runs, lambda: bench.fabric("explain", *question), lambda: bench.fabric("verify")
        )
        report = bench.site.output("explain.json")
    assert report["can_talk"]
    yield f"explain judged {sum(group['pairs'] for group in report['groups'])} pairs of ports of two hosts."
    yield row("explain, to verify", explain.seconds, verify.seconds, at_most=1)
