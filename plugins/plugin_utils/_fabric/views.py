"""One subnet manager before and after the change, as read from it or as worked out without it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ...module_utils._formats.opensm_conf import MASK
from ...module_utils._formats.partitions.editing import edit_partitions
from ...module_utils._formats.partitions.reading import NVIDIA_DIALECT, Dialect, PartitionsConf, read
from ...module_utils._model.errors import located
from ...module_utils._model.option_facts import is_secret
from ...module_utils._model.options import Build, spell_options
from ...module_utils._model.requests import parse_intent
from ...module_utils._model.tables import Table
from ...module_utils._model.topology import EndPort
from ...module_utils._system.topology_files import read_bytes
from .inventory import OPENSM
from .sight import Sight
from .spec import Spec

# The options that plans depend on. The others are checked on the managers, against their own builds.
_PLANNING_BUILD = Build(
    {
        **dict.fromkeys(("allow_both_pkeys", "qos", "no_partition_enforcement"), "FALSE"),
        "part_enforce": "both",
        "sminfo_polling_timeout": "10000",
        "polling_retry_number": "4",
        "m_key": "0",
        "sm_key": "1",
        "sa_key": "1",
        "sm_priority": "0",
    }
)
_WHEN_UNKNOWN = b"Default=0x7fff : ALL=limited, SELF=full;\n"


@dataclass(eq=False)
class View:
    name: str
    ports: Sequence[int]  # The port that is SELF, or all that may be.
    before: bytes | None
    after: bytes | None
    dialect: Dialect
    options_before: Mapping[str, str]
    options_after: Mapping[str, str]
    state: str = "unknown"
    knows_before: bool = True
    live: Mapping[str, Any] = field(default_factory=dict)  # All that the manager reported.
    kind: str = OPENSM

    @cached_property
    def reading_before(self) -> PartitionsConf:
        return read(self.before, self.dialect)

    @cached_property
    def reading_after(self) -> PartitionsConf:
        return self.reading_before if self.after == self.before else read(self.after, self.dialect)

    @property
    def policy(self) -> Mapping[str, Any]:
        return self.live.get("qos", {}).get("policy") or {}

    @property
    def qos_mismatches(self) -> Sequence[Mapping[str, str]]:
        return list(self.live.get("qos", {}).get("qos_mismatches", ()))

    @property
    def detours(self) -> Mapping[str, Any]:
        return self.live.get("detours") or {}

    @property
    def changes(self) -> bool:
        if self.kind != OPENSM:
            return bool(self.live.get("commands"))
        others = self.option_changes() or self.policy.get("changed") or self.detours.get("changed")
        return self.knows_before and (self.before != self.after or bool(others))

    @property
    def allows_both_pkeys(self) -> bool:
        """As it runs now."""
        return bool(self.live.get("allows_both_pkeys"))

    def will_start(self, spec: Spec) -> bool:
        is_ours_to_start = self.live.get("sm", {}).get("enabled_after") or spec.inventory.manages_service_of(self.name)
        return self.state == "stopped" and bool(is_ours_to_start)

    def states(self, spec: Spec) -> list[str]:
        """The digests of the managed keys before and after."""
        if "planned_states" in self.live:
            return list(self.live["planned_states"])
        sides = ((self.before, self.reading_before), (self.after, self.reading_after))
        return [spec.request.digest_of_file(content, reading) for content, reading in sides]

    def substance(self, spec: Spec) -> list[object]:
        """What the plan's digest covers."""
        policy = [self.policy["before"], self.policy["after"]] if self.policy else []
        detours = [spec.request.route_around, self.detours["drained"], self.detours["put_back"]] if self.detours else []
        return [self.name, self.states(spec), self.option_changes(), *policy, *detours]

    def tables(
        self, spec: Spec, after: bool = True, port: int | None = None, more_ports: Iterable[int] = ()
    ) -> dict[int, Table]:
        reading, options = (
            (self.reading_after, self.options_after) if after else (self.reading_before, self.options_before)
        )
        own_port = port or next(iter(self.ports), 0)
        return reading.predict(
            [*spec.topology.end_ports(), *map(EndPort, more_ports)], own_port, options.get("allow_both_pkeys") == "TRUE"
        )

    def option_changes(self) -> list[dict[str, str]]:
        def shown(name: str, options: Mapping[str, str]) -> str:
            return "default" if name not in options else MASK if is_secret(name) else options[name]

        before, after = self.options_before, self.options_after
        return [
            {"name": name, "before": shown(name, before), "after": shown(name, after)}
            for name in sorted({*before, *after})
            if before.get(name) != after.get(name)
        ]


def live_view(name: str, report: Mapping[str, Any]) -> View:
    before, after = (None if text is None else text.encode("latin-1") for text in report["partitions"])
    dialect = Dialect(tuple(report["extra_keywords"]))
    options_before, options_after = report["options"]
    return View(
        name, [report["port_guid"]], before, after, dialect, options_before, options_after, report["state"], live=report
    )


def appliance_view(spec: Spec, name: str, report: Mapping[str, Any], sight: Sight | None) -> View:
    """A switch or UFM, as the partitions.conf that would give the same tables."""
    dialect = replace(NVIDIA_DIALECT, fragment=True)
    before, after = (
        edit_partitions(None, parse_intent(report[side], "exact", False, None), dialect).content
        for side in ("partitions_before", "partitions_after")
    )
    ports, manager = ports_of(spec, name, report), report.get("sm", {"running": True, "ha_role": None})
    if sight:
        ports = [port for port in ports if sight.state_on([port])] or ports
        state = sight.state_on(ports) or ("unresponsive" if manager["running"] else "stopped")
    else:
        state = "stopped" if not manager["running"] else "standby" if manager["ha_role"] == "standby" else "master"
    kind = spec.inventory.members[name].kind
    return View(name, ports, before, after, NVIDIA_DIALECT, {}, {}, state, live=report, kind=kind)


def ports_of(spec: Spec, name: str, report: Mapping[str, Any]) -> list[int]:
    """A switch tells its own."""
    return [int(guid, 16) for guid in report.get("sm", {}).get("port_guids", ())] or spec.possible_ports(name)


def offline_view(spec: Spec, name: str, state: str = "unknown") -> View:
    """Without a baseline, other owners' keys are unknown, and the default partition is taken to be limited."""
    inventory, dialect = spec.inventory, NVIDIA_DIALECT
    has_baseline = "fabric_baseline" in inventory.variables
    before = read_bytes(inventory.path("fabric_baseline")) if has_baseline else _WHEN_UNKNOWN
    intent, ports = spec.intent, spec.possible_ports(name)
    with located(str(inventory.path("fabric_baseline")) if has_baseline else "fabric_partitions"):
        after = edit_partitions(before, intent, dialect, ports).content if intent else before
    kind = inventory.members[name].kind
    with located(f"the options of {name}"):
        given = {**spec.qos_options, **inventory.options_of(name)} if kind == OPENSM else {}
        asked = {key: value for key, value in given.items() if key in _PLANNING_BUILD.defaults}
        spelled = spell_options(asked, _PLANNING_BUILD)
    options = {key: value for key, value in spelled.items() if value != _PLANNING_BUILD.defaults[key]}
    return View(name, ports, before, after, dialect, options, options, state, has_baseline, kind=kind)
