"""`health` against `verify`, and beside the two tools of infiniband-diags that read the same."""

from bench.applying import bench_on
from bench.measuring import cost_of, in_turns, row

from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.sites import topology_of


def compare(folder, options):
    topology = load_topology(options.topology) if options.topology else topology_of(options.hosts)
    with bench_on(folder, topology) as bench:
        bench.apply_a_move("-e", "fabric_allow=mass_change")
        health, verify, tools = in_turns(
            options.runs,
            lambda: bench.fabric("health"),
            lambda: bench.fabric("verify"),
            lambda: cost_of(bench.manager.folder / "run", "sh", "-c", "iblinkinfo && ibqueryerrors"),
        )
        checked = bench.site.output("health.json")["checked"]
    assert checked["ports_with_counters"] == 2 * checked["links"]
    yield f"health read {checked['links']} links, and the counters at both ends of each."
    yield row("health, to verify", health.seconds, verify.seconds, at_most=2)
    yield row("the same in CPU time", health.cpu_seconds, verify.cpu_seconds, at_most=2)
    yield row("health, to iblinkinfo and ibqueryerrors", health.seconds, tools.seconds)
    yield row("the same in CPU time", health.cpu_seconds, tools.cpu_seconds)
