"""The playbook `export`, which writes Slurm's topology from the topology file."""

from __future__ import annotations

from ....module_utils._model.errors import FabricError, first_few
from ....module_utils._model.slurm_tree import slurm_trees
from ....module_utils._system.parameters import Result
from ..intent.export import chosen_ports
from ..intent.resolving import committed_topology
from ..report.files import write_outputs
from ..report.slurm import export_text, switch_entries, topology_conf, topology_yaml
from ..run import Run
from .inputs import refuse_to_replace_inputs
from .surveying import list_hosts, publish

_FILES = {"topology.conf": topology_conf, "topology.yaml": topology_yaml}


def export(run: Run) -> Result:
    list_hosts(run)
    inventory = run.inventory
    paths = [inventory.path("fabric_output_dir") / name for name in _FILES]
    refuse_to_replace_inputs(run, inventory, "fabric_output_dir", paths)
    try:
        topology = committed_topology(inventory)
        ports, warnings = chosen_ports(inventory, topology)
        roots = slurm_trees(topology, ports)
        switches = switch_entries(roots)
    except FabricError as error:
        summary = f"Nothing was exported: {error}"
        return publish(run, {"files": [], "hosts": 0, "switches": [], "warnings": [], "summary": summary}, str(error))

    if len(roots) > 1:
        islands = first_few(sorted(root.name for root in roots))
        warnings.append(f"No cable joins the trees under {islands}, so Slurm starts no job across them.")
    run.task.warn(warnings)
    written = write_outputs({path: _FILES[path.name](switches).encode() for path in paths}, run.task.check_mode)
    hosts = len({topology.names[port].host for port in ports})
    verb = "Would write" if run.task.check_mode else "Wrote"
    summary = f"{export_text(hosts, switches)}\n{verb} {' and '.join(_FILES)} in {paths[0].parent}."
    report = {"files": list(map(str, paths)), "hosts": hosts, "switches": switches, "warnings": warnings}
    return {**publish(run, {**report, "summary": summary}, None), **written}
