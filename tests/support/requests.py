"""The fabric's request to one back end, for tests of that back end alone."""

from dataclasses import replace

from ansible_collections.ibfabric.core.plugins.module_utils._contract.change import Stage
from ansible_collections.ibfabric.core.plugins.module_utils._contract.host_plan import HostPlan
from ansible_collections.ibfabric.core.plugins.module_utils._contract.request import FabricRequest
from ansible_collections.ibfabric.core.plugins.module_utils._contract.wire import to_json


def request(*fields, **more):
    return to_json(FabricRequest(*fields, host="manager", **more))


def approved(run_step, fabric, stage=Stage.WRITE):
    """The request with its plan. `run_step` takes a step and a request, and returns the module's result."""
    changes = HostPlan.from_json(run_step(step="plan", fabric=fabric)["plan"]).changes
    return to_json(replace(FabricRequest.of({"fabric": fabric}), stage=stage, planned=changes))


def apply(run_step, fabric, stage=Stage.WRITE):
    return run_step(step="apply", fabric=approved(run_step, fabric, stage))
