"""How the controller plans and applies a host of any kind. A new kind is a subclass, and a row in kinds.py."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.yaml import yaml_load
from jinja2 import Template

from ...module_utils._contract.emulation import EmulatedHost, Original
from ...module_utils._contract.host_plan import UNKNOWN, HostPlan, ManagerOptions, SubnetManager
from ...module_utils._contract.partition_rules import PartitionRules
from ...module_utils._contract.request import FabricRequest
from ...module_utils._contract.wire import to_json
from ...module_utils._formats.partitions.editing import Edit, edit_partitions
from ...module_utils._formats.partitions.reading import NVIDIA_DIALECT, read
from ...module_utils._model.errors import FabricError
from ...module_utils._model.topology import Topology
from ...module_utils._system.parameters import Result
from .._task import Task, plain

_SURVEY_ARGUMENTS = ("config_file", "executable", "manage_service", "options", "packaging", "port_guid", "secrets")


class Backend:
    role: ClassVar[str]  # Its variables start with this name, and internal_ROLE is the module that takes them.
    can_read_ports: ClassVar[bool] = False
    keeps_records: ClassVar[bool] = False  # Whether, as a manager, it stores held quarantines and the history.
    has_switch_ports: ClassVar[bool] = False  # Whether consent to a reset, or to links going down, can name it.
    may_be_unreadable: ClassVar[bool] = True  # Whether a failure to read it is a finding, and not the end of the run.
    registers_plan: ClassVar[bool] = True  # Whether playbooks other than `apply` set ROLE_result.

    def __init__(self, task: Task, shared_options: Mapping[str, Any] | None = None, salt: str = "") -> None:
        """The options are fabric_opensm, and the salt is for comparing their keys between managers."""
        self.task, self.shared_options, self.salt = task, shared_options or {}, salt

    def plan(self, request: FabricRequest) -> tuple[HostPlan | None, Result]:
        """The host's plan, or None if that failed, and what its role registers."""
        result = self.run("plan", request)
        return HostPlan.from_json(result.pop("plan")) if result.get("plan") else None, result

    def apply(self, request: FabricRequest | None, **arguments: object) -> Result:
        """What the role registers, after one stage of the fabric's plan or, without a request, after all its work.

        Where the request allows it, `last_plan` may have the host's next plan as JSON. The arguments are for the
        module: a kind that keeps records takes `record`.
        """
        return self.run("apply", request, **arguments)

    def go_back(self, request: FabricRequest) -> Result:
        """The outcome, as `summary`, of taking back this run's stages up to the request's."""
        return {"summary": "It keeps the change."}

    @classmethod
    def presume_options(cls, request: FabricRequest, options: Mapping[str, Any]) -> ManagerOptions | None:
        """The options that a manager of this kind would have, as far as a plan needs them. None if it takes none."""
        return None

    @classmethod
    def with_own_members(cls, manager: SubnetManager) -> SubnetManager:
        """The presumed manager, with the memberships that its kind gives without being asked."""
        return manager

    @classmethod
    def require_supported(cls, request: FabricRequest) -> None:
        """Refuses what a manager of this kind can never be given, as far as that is known without asking it."""

    @classmethod
    def emulate(cls, originals: Sequence[Original], topology: Topology, folder: Path) -> Mapping[str, EmulatedHost]:
        """A twin for each of these hosts, by name. They keep their files in `folder`."""
        return {}

    def run(self, step: str, request: FabricRequest | None, **overrides: object) -> Result:
        arguments = {**self.arguments(request), **overrides, "step": step}
        if request:
            arguments["fabric"] = to_json(request)
        return self.task.run(f"ibfabric.core.internal_{self.role}", arguments)

    def survey(self, request: FabricRequest) -> Result:
        """What a host that can read ports sees for the request's playbook, which only reads."""
        arguments = {name: value for name, value in self.arguments(request).items() if name in _SURVEY_ARGUMENTS}
        return self.task.run("ibfabric.core.internal_survey", {**arguments, "fabric": to_json(request)})

    def arguments(self, request: FabricRequest | None) -> dict[str, Any]:
        """The module's arguments, which are the same for planning and applying."""
        return dict(plain(self.variables))

    @cached_property
    def variables(self) -> dict[str, Any]:
        """The role's variables that have a value, checked against its argument spec, by their names in the module."""
        path = Path(__file__).parents[3] / "roles" / self.role / "meta" / "argument_specs.yml"
        spec = yaml_load(path.read_text())["argument_specs"]["main"]["options"]
        values = {name: option.get("default") for name, option in spec.items()}
        for name, default in values.items():
            if isinstance(default, str):
                values[name] = Template(default).render(inventory_hostname=self.task.host)
        values = {
            name: value for name, value in {**values, **self.task.variables(spec)}.items() if value not in (None, "")
        }
        if errors := ArgumentSpecValidator(spec).validate(plain(values)).error_messages:
            raise FabricError("\n".join(errors), cause="variables")
        renamed = {name.removeprefix(f"{self.role}_"): value for name, value in values.items()}
        renamed["exclusive"] = renamed.pop("partitions_exclusive", False)
        return renamed


def presume_manager(
    request: FabricRequest, ports: Sequence[int], baseline: bytes | None, options: ManagerOptions | None
) -> SubnetManager:
    """The manager that the request would make of one with this partitions.conf. No host is asked."""
    if request.intent:
        edit = edit_partitions(baseline, request.intent, NVIDIA_DIALECT, ports)
    else:
        edit = Edit.none(baseline, read(baseline, NVIDIA_DIALECT))
    return SubnetManager(UNKNOWN, ports, *PartitionRules.of_edit(baseline, edit), options=options)
