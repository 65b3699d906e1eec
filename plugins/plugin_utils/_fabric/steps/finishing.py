"""The end of `apply`: going back where a phase calls for it, the last reading, and the verdict."""

from __future__ import annotations

from ....module_utils._contract.change import LAUNCHING_STAGES, Stage
from ....module_utils._model.errors import FabricError, first_few, located
from ....module_utils._system.files import locked
from ....module_utils._system.parameters import Result
from ..intent.selectors import fold_hosts
from ..report.outcome import what_changed
from ..run import Run
from ..verdict.judging import judge
from .apply import Rollout, failed_hosts, request_at, rollout_of
from .concluding import conclude, note_unfinished
from .last_reading import last_plan
from .reading import complete_reading, live_plan, register

_TURN_SECONDS = 3600


def _go_back(run: Run) -> Result:
    """Takes back this manager's changes, after another has found the fabric unrouted or changed since the plan."""
    if not run.workspace.has("way_back") or run.host not in run.inventory.managers or run.task.check_mode:
        return {"skipped": True}
    rollout = rollout_of(run)
    stages = {
        phase.get("stage")
        for place, phase in enumerate(rollout.phases)
        if run.workspace.has(f"done/{place}", run.host) and run.workspace.load(f"done/{place}", run.host)
    }
    has_started = not stages.isdisjoint((Stage.START, Stage.REJOIN))
    if has_started:
        run.task.warn([f"{run.host} has started with its new files, and keeps them. Stop it, or apply again."])
    if has_started or stages.isdisjoint((Stage.WRITE, Stage.RESTART)):
        return {"skipped": True}
    request = request_at(run, rollout, Stage.RESTART if Stage.RESTART in stages else Stage.WRITE)
    with locked([run.task.run_folder / "go_back"], _TURN_SECONDS):  # One manager at a time.
        result = run.backend.go_back(request)
    if result.get("changed") and not result.get("failed"):
        run.workspace.save("went_back", True)
    if not result.get("failed"):
        run.task.show(f"{run.host}: {result['summary']}")
    return result


def read_again(run: Run) -> Result:
    """Goes back instead, where a phase calls for that. A host that cannot be read is left to the verdict."""
    if run.workspace.has("way_back"):
        return _go_back(run)
    if not _is_to_be_read(run, rollout := rollout_of(run)):
        return {"skipped": True}
    plan = last_plan(run, rollout.reads_routes)
    has_written = any(phase["step"] == "write" and run.host in phase["hosts"] for phase in rollout.phases)
    if has_written and plan and plan.manager and (read := plan.port_tables):
        registered = run.workspace.load_for_ansible(run.host)
        if 0 < registered.get("ports_verified", 0) < len(read.ports):  # Its sweep has left the rest to this reading.
            expected = plan.manager.after.predict(read.ports, read.local_port, plan.manager.allows_both_pkeys)
            count = sum(table.fulfils(expected[port]) for port, table in read.tables.items() if table)
            register(run, {**registered, "ports_verified": count})
    return {}


def complete_last_reading(run: Run) -> Result:
    if not _is_to_be_read(run, rollout_of(run)):
        return {"skipped": True}
    try:
        complete_reading(run)
    except FabricError as error:
        run.task.warn([str(error)])
    return {}


def _is_to_be_read(run: Run, rollout: Rollout) -> bool:
    return not rollout.verdict and not failed_hosts(run, rollout.phases)


def sum_up(run: Run) -> Result:
    rollout, inventory = rollout_of(run), run.inventory
    if failed := failed_hosts(run, rollout.phases):
        return _give_up(run, rollout, failed)

    unchanged = {
        (phase.get("stage"), name)
        for place, phase in enumerate(rollout.phases)
        for name in phase["hosts"]
        if not run.workspace.load(f"done/{place}", name)
    }
    made = [(name, change) for name, change in rollout.made if (change.stage, name) not in unchanged]
    lead = f"Changed: {what_changed(made)}"
    if run.task.check_mode and made:
        lead = f"Changed: Nothing, in check mode. It would change this: {what_changed(made)}"
    with located(f"{lead} But the last reading failed"):
        verdict = rollout.verdict or judge(live_plan(run), rollout.terms)
    return conclude(run, inventory, verdict, rollout.result if verdict.passed else _brief(rollout), lead)


def _give_up(run: Run, rollout: Rollout, failed: list[str]) -> Result:
    why = f"{first_few(fold_hosts(failed))} failed."
    data = note_unfinished(run, run.inventory, run.workspace.load("way_back") if run.workspace.has("way_back") else why)
    if run.workspace.has("unrouted"):  # Then no task has failed yet.
        raise FabricError(f"Not finished: {run.workspace.load('way_back')}", **_brief(rollout), verdict=data)
    summary = f"Not finished: {why}{_still_stopped(run, rollout)} Mend that, and apply again."
    return run.shown({**rollout.result, "verdict": data, "ports_verified": 0, "summary": summary})


def _still_stopped(run: Run, rollout: Rollout) -> str:
    """A sentence on the managers that this run has stopped and not started again, or nothing."""
    stopped: set[str] = set()
    for place, phase in enumerate(rollout.phases):
        done = {name for name in phase["hosts"] if run.workspace.has(f"done/{place}", name)}
        if phase.get("stage") == Stage.STOP:
            stopped |= done
        elif phase.get("stage") in LAUNCHING_STAGES:
            stopped -= done
    return f" OpenSM stays stopped on {first_few(fold_hosts(stopped))}, for the change of keys." if stopped else ""


def _brief(rollout: Rollout) -> Result:
    """The result without its bulk. Ansible prints all of a failed task's."""
    return {name: value for name, value in rollout.result.items() if name not in ("requests", "ansible_stats")}
