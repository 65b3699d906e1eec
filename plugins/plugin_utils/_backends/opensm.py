"""A host with OpenSM, and an observer, which only reads the ports."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...module_utils._contract.change import Area, Change, Drift, Stage, digest
from ...module_utils._contract.host_plan import STOPPED, HostPlan, ManagerOptions
from ...module_utils._contract.request import FabricRequest, refuse_own_variable
from ...module_utils._formats.opensm_conf import MASK
from ...module_utils._model.findings import Finding
from ...module_utils._model.option_facts import is_secret
from ...module_utils._model.options import Build, spell_options
from ...module_utils._model.qos.request import parse_qos
from ...module_utils._model.security_profile import LEVEL, NO_PROFILE, PER_PORT, profile_options
from ...module_utils._model.values import parse_guid
from ...module_utils._opensm.files.generated import GENERATED_FILES
from ...module_utils._opensm.files.options import non_default_options
from ...module_utils._system.files import locked
from ...module_utils._system.parameters import Result
from .._secrets import with_secrets_apart
from .._task import plain
from .backend import Backend, presume_manager

# The options that plans depend on. The others are checked on the managers, against their own builds.
_PLANNING_BUILD = Build(
    {
        **dict.fromkeys(("allow_both_pkeys", "qos", "no_partition_enforcement", PER_PORT), "FALSE"),
        "part_enforce": "both",
        "sminfo_polling_timeout": "10000",
        "polling_retry_number": "4",
        "m_key": "0",
        LEVEL: "0",
        "sm_key": "1",
        "sa_key": "1",
        "sm_priority": "0",
    }
)
_INTENT = ("options", "priority", "partitions_file", "partitions", "qos", *(file.parameter for file in GENERATED_FILES))
_INSTALL_LOCK_SECONDS = 3600


class OpenSm(Backend):
    role = "opensm"
    can_read_ports = keeps_records = True
    may_be_unreadable = registers_plan = False

    def plan(self, request: FabricRequest) -> tuple[HostPlan | None, Result]:
        plan, result = super().plan(request)
        packages = result.pop("packages", None)
        if plan:  # What it registers if the run gets no further.
            result.update(changed=False, changed_files=[], restarted=False)
        if not packages:
            return plan, result
        outcome, names = self._install(packages, only_checks=True), ", ".join(packages["unconfirmed"])
        if not (outcome.get("changed") or outcome.get("failed")):
            self.variables["packages"] = []  # They are there, under other names.
            return (plan, result) if plan else self.plan(request)

        plan = plan or self._plan_without_packages(request, packages)
        drift = Drift("packages", f"{request.host} lacks the packages {names}.")
        plan.changes.insert(
            0, Change(Area.PACKAGES, names, f"These packages are installed: {names}.", Stage.INSTALL, drift=drift)
        )
        if outcome.get("failed") and packages["can_check"]:
            plan.refusals.append(f"{request.host} cannot install {names}: {outcome.get('msg')}")
        return plan, result

    def apply(self, request: FabricRequest | None, **arguments: object) -> Result:
        if request and request.plans_afterwards:
            return self.run("apply", request, **arguments)
        if request and request.stage != Stage.INSTALL:
            return self.run("apply", request, **arguments, packages=[])
        result = self.run("apply", request, **arguments)
        if not (packages := result.pop("packages", None)):
            return result
        if self.task.check_mode and not packages["can_check"]:
            return {"changed": True} if request or not packages["can_plan"] else self.run("apply", None, packages=[])
        installed = self._install(packages)
        if request or installed.get("failed") or (self.task.check_mode and not packages["can_plan"]):
            return installed
        result = self.run("apply", None, packages=[])
        return {**result, "changed": bool(result.get("changed") or installed.get("changed"))}

    def go_back(self, request: FabricRequest) -> Result:
        return self.run("go_back", request, packages=[])

    @classmethod
    def presume_options(cls, request: FabricRequest, options: Mapping[str, Any]) -> ManagerOptions | None:
        if request.qos is not None:
            options = {**parse_qos(request.qos).options, **options}
        planned = {name: value for name, value in options.items() if name in _PLANNING_BUILD.defaults}
        spelled = spell_options(planned, _PLANNING_BUILD)
        if request.security_profile != NO_PROFILE:
            spelled = {**profile_options(_PLANNING_BUILD, spelled, request.manager_ports), **spelled}
        differing = non_default_options(spelled, _PLANNING_BUILD)
        return ManagerOptions(differing, differing)

    def arguments(self, request: FabricRequest | None) -> dict[str, Any]:
        arguments = super().arguments(request)
        arguments.update(options={**self.shared_options, **arguments.get("options", {})}, salt=self.salt)
        if "node_names" in arguments:  # As keys in JSON, GUIDs that are numbers would turn into decimal text.
            arguments["node_names"] = plain(list(self.variables["node_names"].items()))
        if request and request.is_manager and request.action in ("adopt", "discover"):
            arguments = {name: value for name, value in arguments.items() if name not in _INTENT}
            arguments["manage_service"] = False
        return with_secrets_apart(arguments, ["salt"] if self.salt else [])

    def _install(self, packages: Mapping[str, Any], only_checks: bool = False) -> Result:
        if packages["needs_dnf_command"]:
            step = "try_dnf" if only_checks else "run_dnf"
            return self.task.run("ibfabric.core.internal_opensm", {"step": step, "packages": packages["unconfirmed"]})
        arguments: dict[str, Any] = {"name": packages["unconfirmed"], "state": "present"}
        if packages["uses_apt"]:
            arguments["use"] = "apt"
        if only_checks or self.task.check_mode or not packages["uses_apt"]:
            return self.task.run("ansible.builtin.package", arguments, only_checks)
        # The policy keeps OpenSM from starting on every port. Two aliases of one host would remove each other's.
        arguments.update(policy_rc_d=101, update_cache=not packages["is_installed"])
        with locked([self.task.run_folder / "apt"], _INSTALL_LOCK_SECONDS):
            return self.task.run("ansible.builtin.package", arguments)

    def _plan_without_packages(self, request: FabricRequest, packages: Mapping[str, Any]) -> HostPlan:
        """A plan from the variables alone. `apply` plans again once the packages are there."""
        arguments = super().arguments(request)
        for name in ("partitions", "qos"):
            refuse_own_variable(self.role, name, {name: arguments.get(name)})
        for file in GENERATED_FILES:  # To refuse bad values now.
            file.text(self.arguments(request).get(file.parameter))
        options = {**self.shared_options, **arguments.pop("options", {})}
        ports = [parse_guid(arguments["port_guid"])] if "port_guid" in arguments else []
        baseline = None if packages["partitions"] is None else packages["partitions"].encode("latin-1")
        manager = replace(
            presume_manager(request, ports, baseline, self.presume_options(request, options)), state=STOPPED
        )

        wanted = {name: MASK if is_secret(name) else value for name, value in options.items()}
        asked = [request.qos, request.route_around, request.options_exclusive, request.security_profile]
        after = digest([arguments, wanted, *asked, request.manager_ports])
        summary = "OpenSM gets its options, files and service from git, and starts unless it runs."
        changes = [Change(Area.SERVICE, "opensm", summary, Stage.START, after=after)]
        if manager.before != manager.after:
            summary = "partitions.conf is written."
            changes.insert(
                0, request.partitions_change("partitions.conf", summary, Stage.START, manager.before, manager.after)
            )
        message = (
            f"{request.host} lacks {', '.join(packages['unconfirmed'])}, so its options, port and service could not be "
            "checked. apply installs the packages first, and plans again before it writes any file."
        )
        return HostPlan(changes, manager, [Finding("not-installed", message, subject=request.host)], is_complete=False)


class Observer(OpenSm):
    def plan(self, request: FabricRequest) -> tuple[HostPlan | None, Result]:
        return HostPlan(), {}
