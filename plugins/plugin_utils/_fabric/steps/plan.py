"""The playbook `plan`, and the report that `validate`, `rehearse` and `apply` share with it."""

from __future__ import annotations

from ....module_utils._model.errors import FabricError
from ....module_utils._system.parameters import Result
from ..plan.building import Plan
from ..report.files import plan_files, write_outputs
from ..report.markdown import as_markdown
from ..report.plan_json import Data, plan_data
from ..report.text import as_text
from ..run import Run, stats
from .inputs import refuse_to_replace_inputs
from .reading import live_plan


def plan(run: Run) -> Result:
    return report(run, live_plan(run), writes=True)


def report(run: Run, planned: Plan, writes: bool, more: Data | None = None) -> Result:
    """What fabric_result says of a plan. One that fails is shown and written too: that is when it is wanted most."""
    data = {**plan_data(planned), **(more or {})}
    run.task.show(as_text(data))
    run.task.warn(text for host in planned.state.plans.values() for text in host.warnings)
    if writes:
        inventory = planned.intent.inventory
        folder = inventory.path("fabric_output_dir")
        files = {folder / name: content for name, content in plan_files(planned, data).items()}
        if planned.state.is_live:
            files[folder / "plan.env"] = _for_next_job(planned)
        refuse_to_replace_inputs(run, inventory, "fabric_output_dir", files)
        write_outputs(files, run.task.check_mode)
    if planned.refusals:
        raise FabricError("\n".join(planned.refusals))
    return {
        "digest": data["digest"],
        "has_changes": data["changed"],
        "consent_needed": data["consent_needed"],
        **stats(fabric_plan_digest=data["digest"], fabric_plan_summary=as_markdown(data)),
    }


def _for_next_job(planned: Plan) -> bytes:
    """plan.env, which is both a step's output on GitHub and a dotenv report on GitLab."""
    has_work = any(planned.is_made(change) for _host, change in planned.changes)
    return f"PLAN_DIGEST={planned.digest}\nPLAN_HAS_WORK={str(has_work).lower()}\n".encode()
