"""What one run of the opensm role would do with its plan."""

from __future__ import annotations

from ..._contract.change import Area
from ..._contract.host_plan import STOPPED, UNKNOWN
from ..._model.values import format_guid
from ..._system.diffs import diff_of
from ..._system.parameters import Result
from ..sweep.qos_terms import QosResult
from . import repacking
from .flags import changes_at_restart
from .key_plan import KeyPlan
from .plan import RolePlan


class Preview:
    def __init__(self, plan: RolePlan) -> None:
        self._plan = plan
        restarts = plan.can_restart and plan.request.may_restart
        self._launches = plan.starts or restarts
        self.writes = plan.writes + plan.writes_at_restart if restarts else plan.writes

        fabric = plan.request.fabric
        self._shown = plan.writes_at_restart if restarts and fabric else self.writes  # Each stage shows its own.
        mends_ports = fabric is not None and any(change.area == Area.SWEEP for change in fabric.planned)
        self._is_unfinished = plan.owes_sweep or (mends_ports and plan.instance.running is not None)
        self.touches_daemon = bool(self.writes) or self._launches or self._is_unfinished
        self._unit_to_enable = plan.unit_to_enable if self._launches or plan.service_is_in_use else None

    def result(self) -> Result:
        plan, instance, service = self._plan, self._plan.instance, self._plan.service
        result: Result = {
            "step": "plan",
            "changed": self.touches_daemon or bool(self._unit_to_enable or plan.open_key_files),
            "changed_files": [str(write.path) for write in self.writes],
            "config_file": str(instance.config_file),
            "port_guid": format_guid(instance.port_guid),
            "service": None,
            "diff": [diff_of(write, is_options_file=write.path == instance.config_file) for write in self._shown],
            "restarted": self._launches and instance.running is not None,
            "restart_pending": bool(plan.restart_reasons) and not self._launches,
            "restart_reasons": plan.restart_reasons,
            "sm_state": UNKNOWN if instance.running else STOPPED,
            "ports_verified": 0,
            "ports_reachable": 0,
            **vars(QosResult()),
            "warnings": [] if plan.request.fabric else self._warnings(),  # The fabric's plan has said all that.
        }
        if service:
            result["service"] = {
                "kind": service.kind,
                "boot_unit": service.boot_unit,
                "is_in_use": plan.service_is_in_use,
            }
        return result

    def _warnings(self) -> list[str]:
        plan, warnings = self._plan, list(self._plan.warnings)
        if plan.restart_reasons and not self._launches:
            obstacle = plan.launcher.obstacle
            advice = f"But {obstacle} Or restart it yourself." if obstacle else "Set opensm_allow_restart to allow it."
            warnings.append(f"A restart of OpenSM is pending, for {', '.join(plan.restart_reasons)}. {advice}")
        if repacking.loses_paths(plan.options.after, plan.request.build):
            warnings.append(f"{plan.instance.config_file}: {repacking.WARNING}")
        keys = KeyPlan.of(plan)
        if plan.instance.running and keys.after.protects and keys.changes_protection:
            warnings.append(
                "A standby does not learn of new M_Keys, and cannot take over after this change. Where there is one, "
                "change keys with the playbook apply."
            )
        if self._launches:
            warnings += [message for _option, message in changes_at_restart(plan)]
        if not plan.instance.running and not self._launches:
            warnings.append(f"No OpenSM is running with {plan.instance.config_file}, so no port has been verified.")
        return warnings
