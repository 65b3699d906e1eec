"""Turns a running site's files into variables for which apply changes nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._formats.partitions.findings import misreadings
from ...module_utils._formats.partitions.reading import deciding_rule
from ...module_utils._model.errors import FabricError
from ...module_utils._model.findings import ERROR
from ...module_utils._model.members import MEMBERSHIPS, Member, widest_first
from ...module_utils._model.naming import AGGREGATION_NODES
from ...module_utils._model.option_facts import is_per_service_level, is_secret
from ...module_utils._model.partition import Partition
from ...module_utils._model.tables import Rule, predict_tables
from ...module_utils._model.values import DEFAULT_PKEY, format_guid
from ...module_utils._opensm.files.qos_policy import has_qos
from ...module_utils._system.files import read_file
from .drift import is_per_manager
from .inventory import OPENSM
from .outputs import write_files
from .plan import Plan
from .spec import Spec
from .variable_files import Verbatim, as_yaml


def adopt(plan: Plan, check_mode: bool) -> dict[str, Any]:
    spec, master = plan.spec, plan.situation.lead
    hosts = [view for view in plan.situation.views if view.kind == OPENSM]
    problems = _inexpressible_rules(plan) if master.kind == OPENSM else []
    problems += [
        f"{view.live['config_file']} on {view.name}: {text}"
        for view in hosts
        for text in view.live["inexpressible_options"]
    ]
    if problems:
        raise FabricError("\n".join(["Variables cannot say this. Mend these lines, then adopt again.", *problems]))

    shared = {
        name: value
        for name, value in (hosts[0].options_before if hosts else {}).items()
        if not is_per_manager(name) and all(view.options_before.get(name) == value for view in hosts)
    }
    secrets: set[str] = set()
    errors = [each for each in plan.data["findings"] if each["severity"] == ERROR and each["id"] != "unlisted-manager"]
    fabric = {
        "fabric_opensm": _options(shared, "vault_opensm", secrets),
        "fabric_managed_pkeys": "all",
        "fabric_partitions": [_partition(spec, partition) for partition in master.reading_before.partitions.values()],
        "fabric_waive": [f"{each['id']}:{each['subject']}".rstrip(":") for each in errors],
    }
    folder = spec.inventory.path("fabric_adopt_dir")
    files = {folder / "group_vars" / spec.inventory.group / "fabric.yml": as_yaml(fabric)}
    for view in hosts:
        own = {name: value for name, value in view.options_before.items() if name not in shared and name != "guid"}
        variables = {
            "opensm_port_guid": format_guid(view.ports[0]),
            "opensm_config_file": view.live["config_file"],
            "opensm_manage_service": False,
            "opensm_options": _options(own, "vault_" + re.sub(r"\W", "_", view.name), secrets),
        }
        files[folder / "host_vars" / view.name / "opensm.yml"] = as_yaml(variables)

    for path, content in files.items():
        hidden = [
            twin
            for suffix in ("", ".yml", ".yaml", ".json")
            if (twin := path.parent.with_name(path.parent.name + suffix)).is_file()
        ]
        if hidden or read_file(path) not in (None, content):
            raise FabricError(
                f"{[*hidden, path][0]} would be overridden. Move it, or set fabric_adopt_dir. Nothing was written."
            )
    warnings = [f"Put {name} in Vault: its value stays on the manager." for name in sorted(secrets)]
    warnings += [
        f"The partitions of {view.name} differ from those of {master.name}. apply will bring them in line."
        for view in plan.situation.views
        if view.reading_before.partitions != master.reading_before.partitions
    ]
    warnings += [
        f"{view.name} has QoS on. Its policy file is not adopted, and stays until fabric_qos replaces it whole."
        for view in hosts
        if has_qos(view.options_before)
    ]
    warnings += [text for view in hosts for text in view.live["warnings"]]
    return {**write_files(files, check_mode), "summary": "Wrote " + ", ".join(map(str, files)), "notices": warnings}


def _inexpressible_rules(plan: Plan) -> list[str]:
    master = plan.situation.lead
    reading, where = master.reading_before, f"{master.live['partitions_file']} on {master.name}"
    problems = [f"{where}: {finding}" for finding in misreadings(reading) if finding.id == "skipped-group"]
    as_variables = [
        Rule(pkey, [(member, grants[member]) for member in widest_first(grants)])
        for pkey, grants in ((pkey, partition.grants()) for pkey, partition in reading.partitions.items())
    ]
    allow_both = master.options_before.get("allow_both_pkeys") == "TRUE"
    tables = predict_tables(as_variables, plan.spec.topology.end_ports(), master.ports[0], allow_both)
    differing: set[int] = set()
    for port, table in tables.items():
        if table != (actual := plan.after[port]):
            differing.update(key & DEFAULT_PKEY for key in table.keys ^ actual.keys or {table.index0, actual.index0})

    for pkey, rules in reading.rules_by_key.items():
        partition, line = reading.partitions[pkey], deciding_rule(rules).text.line
        groups = [*[partition.settings] * partition.ipoib, *partition.groups.values()]
        reasons = {
            "its rules differ in sl": partition.settings.sl is None,
            "its mtu or rate is not one of OpenSM's codes": not all(group.has_valid_codes for group in groups),
            "the order of its mentions lets a wider member override a narrower one": pkey in differing,
        }
        problems += [
            f"{where}: line {line}: {partition.label}: {reason}." for reason, applies in reasons.items() if applies
        ]
    return problems


def _partition(spec: Spec, partition: Partition) -> dict[str, Any]:
    def selectors(members: Sequence[Member]) -> list[str]:
        keywords = [member for member in widest_first(members) if isinstance(member, str)]
        return [
            *keywords,
            *spec.selectors.fold((member for member in members if isinstance(member, int)), [AGGREGATION_NODES]),
        ]

    usual = Partition(partition.pkey, "").describe()
    entry = {name: value for name, value in partition.describe().items() if value not in (usual[name], None)}
    lists = {kind: [member for member, held in partition.members.items() if held == kind] for kind in MEMBERSHIPS}
    entry["members"] = {kind: selectors(members) for kind, members in lists.items() if members}
    if not isinstance(partition.index0, bool):
        entry["index0"] = selectors(list(partition.index0))
    if not partition.name.isprintable() or "\ufffd" in partition.name:
        del entry["name"]
    return {"pkey": Verbatim(usual["pkey"]), **entry}


def _options(options: Mapping[str, str], vault_prefix: str, secrets: set[str]) -> dict[str, object]:
    typed: dict[str, object] = {}
    for name, value in sorted(options.items()):
        if is_secret(name):
            secrets.add(f"{vault_prefix}_{name}")
            typed[name] = Verbatim(f'"{{{{ {vault_prefix}_{name} }}}}"')
        elif value in ("TRUE", "FALSE"):
            typed[name] = value == "TRUE"
        elif re.fullmatch("-?[0-9]+", value):
            typed[name] = int(value) if abs(int(value)) < 1 << 32 else f"{int(value):#x}"
        elif is_per_service_level(name) or (name == "routing_engine" and "," in value):
            typed[name] = re.split("[,\n]", value)
        else:
            typed[name] = value
    return typed
