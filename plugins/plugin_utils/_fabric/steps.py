"""The steps of the fabric role. Those for each manager come first, then those that run once."""

from __future__ import annotations

import json
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from ...module_utils._formats.fabric_request import FabricRequest
from ...module_utils._formats.topology_file import parse_topology_file
from ...module_utils._model.errors import FabricError, first_few
from ...module_utils._opensm.topology_files import load_topology
from .adopt import adopt
from .discover import discover
from .drift import find_drift
from .outputs import write_files
from .plan import Plan, make_plan
from .rehearsal import rehearse
from .reports import as_markdown, as_text, report_files
from .rollout import phases, requests, require_go_ahead
from .schema import check_variables, schema
from .spec import Inventory, Spec, resolve
from .views import live_view, offline_view
from .workspace import Workspace

Result = dict[str, Any]
_ADOPTION_IGNORES = (
    "fabric_partitions",
    "fabric_rules",
    "fabric_quarantine",
    "fabric_also_quarantine",
    "fabric_opensm",
    "fabric_baseline",
)


@dataclass
class Steps:
    workspace: Workspace
    arguments: Mapping[str, Any]
    task_vars: Mapping[str, Any]
    check_mode: bool
    run_module: Callable[[Mapping[str, Any]], Result]
    show: Callable[[str], None]

    def collect(self) -> Result:
        known = [
            *schema()["properties"],
            "fabric_action",
            "fabric_managers_group",
            "fabric_discover_hosts",
            "fabric_result",
        ]
        for name in self.task_vars:
            if name.startswith("fabric_") and name not in known and (meant := get_close_matches(name, known, 1, 0.9)):
                raise FabricError(f"{name} is set, and has no effect. Did you mean {meant[0]}?")
        self.workspace.save("collected", _plain([self.arguments["variables"], self.arguments["manager"]]), self._host)
        return {}

    def read(self) -> Result:
        request = self._spec.request
        result = self._on_manager("read", fabric=request.to_json())
        if result.get("failed") and request.quarantine and self.arguments["action"] == "apply":
            return {
                "notices": [
                    f"{self._host} counts as unreachable, so as not to hold up the quarantine: {result.get('msg')}"
                ]
            }
        if not result.get("failed"):
            self.workspace.save("reports", _plain(result.pop("manager")), self._host)
        return result

    def walk(self) -> Result:
        result = self._on_manager("walk")
        if not result.get("failed"):
            self.workspace.save("reports", _plain(result.pop("topology")), self._host)
            result["notices"] = [f"No answer from {first_few(result['silent'])}."] * bool(result["silent"])
        return result

    def take_links_down(self) -> Result:
        if not self._spec.links_down or self._host != self.arguments["master"]:
            return {}
        result = self._on_manager("link_down", ports=sorted(self._spec.links_down))
        if result.get("disabled"):
            self.show(f"Disabled {', '.join(result['disabled'])}. Enable them again with ibportstate.")
        return result

    def resolve(self) -> Result:
        group, action = self.arguments["group"], self.arguments["action"]
        groups = {name: [str(host) for host in hosts] for name, hosts in self.task_vars["groups"].items()}
        self._require_all(groups.get(group, ()))
        if not groups.get(group):
            raise FabricError(f"the inventory has no host in the group {group}.")
        collected = {host: self.workspace.load("collected", host) for host in groups[group]}
        first, (variables, _own) = next(iter(collected.items()))
        for host, (theirs, _own) in collected.items():
            if differing := [name for name in variables if theirs[name] != variables[name]]:
                raise FabricError(
                    f"{first} and {host} differ in {first_few(differing)}. Set those for the whole group."
                )
        ignored = _ADOPTION_IGNORES if action in ("adopt", "discover") else ()
        variables = {
            name: value for name, value in variables.items() if value not in (None, "") and name not in ignored
        }
        check_variables(variables)

        managers = {host: own for host, (_theirs, own) in collected.items()}
        if ignored:
            managers = {
                host: {**own, "options": None, "priority": None, "partitions_file": None}
                for host, own in managers.items()
            }
        inventory = Inventory(variables, managers, groups, str(group), secrets.token_hex(16))
        self.workspace.forget("reports")
        self.workspace.save("inventory", inventory)
        if action != "discover":
            self.workspace.save("spec", resolve(inventory))
        return {}

    def validate(self) -> Result:
        plan = self._offline_plan()
        return self._report(plan, writes=plan.data["has_baseline"])

    def plan(self) -> Result:
        return self._report(self._live_plan(), writes=True)

    def rehearse(self) -> Result:
        plan = self._offline_plan()
        result = self._report(plan, writes=False)
        return result if self.check_mode else self._shown({**result, **rehearse(plan)})

    def apply(self) -> Result:
        plan = self._live_plan()
        result = self._report(plan, writes=False)
        require_go_ahead(plan)
        master = plan.lead.name if plan.lead.state == "master" else None
        return {**result, "phases": phases(plan), "requests": requests(plan), "master": master}

    def verify(self) -> Result:
        plan = self._live_plan()
        drift = find_drift(plan)
        stats = _stats(fabric_drift=drift)
        if drift:
            raise FabricError("\n".join(f"{each['kind']}: {each['message']}" for each in drift), drift=drift, **stats)
        notes = [each["message"] for each in plan.data["findings"] if not each["waived"]]
        count = len(plan.lead.live["ports"])
        summary = f"No drift: the files of {len(plan.views)} managers and the tables of {count} ports match git."
        return self._shown({"drift": [], "ports_verified": count, "summary": summary, "notices": notes, **stats})

    def adopt(self) -> Result:
        plan = self._live_plan()
        if missing := [
            name for name in self._inventory.managers if not any(view.live and view.name == name for view in plan.views)
        ]:
            raise FabricError(
                f"{first_few(missing)} is unreachable or has no OpenSM, so there is nothing to adopt from it."
            )
        return self._shown(adopt(plan, self.check_mode))

    def discover(self) -> Result:
        inventory = self._inventory
        walks = [
            self.workspace.load("reports", host) for host in inventory.managers if self.workspace.has("reports", host)
        ]
        if "fabric_discover_from" in inventory.variables:
            seen = load_topology(inventory.path("fabric_discover_from"))
        elif not walks or not (seen := parse_topology_file(max(walks, key=len))).links:
            raise FabricError("no subnet manager could walk the fabric.")
        hostvars = self.task_vars["hostvars"]
        answers = {
            host: hostvars[host].get("__fabric_local", {}) for host in inventory.groups.get(self.arguments["hosts"], ())
        }
        hosts_ports = {host: answer.get("local_ports", ()) for host, answer in answers.items()}
        return self._shown(discover(inventory, replace(seen, names={}), hosts_ports, self.check_mode))

    @property
    def _host(self) -> str:
        return str(self.task_vars["inventory_hostname"])

    @property
    def _inventory(self) -> Inventory:
        inventory: Inventory = self.workspace.load("inventory")
        return inventory

    @property
    def _spec(self) -> Spec:
        spec: Spec = self.workspace.load("spec")
        return spec

    def _require_all(self, managers: Iterable[str]) -> None:
        """An unreachable manager stays in the play. One that has failed does not."""
        active = set(self.task_vars["ansible_play_batch"]) & set(self.task_vars["ansible_play_hosts"])
        if left_out := [host for host in managers if host not in active]:
            raise FabricError(
                f"this run leaves out {first_few(left_out)}, by a failure above, --limit or serial. "
                "All managers must take part."
            )

    def _on_manager(self, step: str, **arguments: object) -> Result:
        inventory = self._inventory
        own = {name: value for name, value in inventory.managers[self._host].items() if value not in (None, "")}
        general = {
            "options": inventory.options_of(self._host),
            "salt": inventory.salt,
            "fabric": FabricRequest().to_json(),
        }
        return self.run_module({**own, **general, **arguments, "step": step})

    def _offline_plan(self) -> Plan:
        spec = self._spec
        return make_plan(spec, [offline_view(spec, name) for name in spec.inventory.managers])

    def _live_plan(self) -> Plan:
        spec = self._spec
        self._require_all(spec.inventory.managers)
        reports = {
            name: self.workspace.load("reports", name)
            for name in spec.inventory.managers
            if self.workspace.has("reports", name)
        }
        if not reports:
            raise FabricError("no subnet manager is reachable.")
        views = [
            live_view(name, report) if report else offline_view(spec, name, "stopped")
            for name, report in reports.items()
        ]
        return make_plan(spec, views, [name for name in spec.inventory.managers if name not in reports])

    def _report(self, plan: Plan, writes: bool) -> Result:
        """A plan that fails is shown and written too: that is when it is wanted most."""
        self.show(as_text(plan.data))
        if writes:
            folder = plan.spec.inventory.path("fabric_output_dir")
            write_files({folder / name: content for name, content in report_files(plan).items()}, self.check_mode)
        plan.require_sound()
        return {
            "digest": plan.data["digest"],
            "has_changes": plan.data["changed"],
            "consent_needed": plan.data["consent_needed"],
            "notices": [text for view in plan.views for text in view.live.get("warnings", ())],
            **_stats(fabric_plan_digest=plan.data["digest"], fabric_plan_summary=as_markdown(plan.data)),
        }

    def _shown(self, result: Result) -> Result:
        self.show(result["summary"])
        return result


def _plain(value: object) -> Any:
    """Without Ansible's subclasses of the built-in types."""
    return json.loads(json.dumps(value, default=str))


def _stats(**data: object) -> Result:
    """What set_stats would send. AWX keeps no files."""
    return {"ansible_stats": {"data": data, "per_host": False, "aggregate": False}}
