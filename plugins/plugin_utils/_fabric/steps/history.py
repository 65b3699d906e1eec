"""The playbook `history`."""

from __future__ import annotations

from ....module_utils._contract.history import ManagerHistory
from ....module_utils._model.errors import first_few, located
from ....module_utils._model.topology import Topology
from ....module_utils._system.parameters import Result
from ....module_utils._system.topology_files import load_topology
from ..history.merging import merge_histories
from ..history.question import Question
from ..intent.inventory import Inventory
from ..report.history import RECORDS_SHOWN, history_text
from ..run import Run
from .surveying import publish, surveys_of


def history(run: Run) -> Result:
    """One manager is enough, since the other may be the one that has failed."""
    inventory, (answers, failures) = run.inventory, surveys_of(run)
    keepers, question = inventory.record_keepers, _question(inventory)
    histories = {name: ManagerHistory(**answers[name]) for name in keepers if name in answers}
    unread = {name: failures[name] for name in keepers if name in failures}
    merged = merge_histories(histories)
    records = list(filter(None, map(question.part_of, merged.records))) if question else merged.records
    if question and not records:
        run.task.warn(question.doubts())
    report = {
        "from": str(question) if question else None,
        "managers": list(histories),
        "unread": unread,
        "problems": merged.problems,
        "dropped_until": {name: each.dropped_until for name, each in histories.items() if each.dropped_until},
        "master": merged.master,
        "previous_master": None if question else merged.previous_master,
        "changes": records,
    }
    problem = None
    if not keepers:
        problem = f"{first_few(inventory.managers)} keeps no history: only managers that are hosts with OpenSM do."
    elif not histories:
        problem = "No manager could be read. " + " ".join(f"{name}: {why}" for name, why in unread.items())
    elif merged.problems and not merged.records:
        problem = f"No record could be read. {first_few(merged.problems, 3)}"
    published = publish(run, {**report, "summary": problem or history_text(report)}, problem)
    return {**published, "changes": records[:RECORDS_SHOWN]}  # Ansible takes seconds over thousands.


def _question(inventory: Inventory) -> Question | None:
    if inventory.variables.get("fabric_from") in (None, []):
        return None
    path = inventory.path("fabric_topology")
    topology = load_topology(path) if path.exists() else Topology()
    with located("fabric_from"):
        return Question(inventory.variables["fabric_from"], topology, inventory.groups)
