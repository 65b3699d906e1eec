"""The playbook `adopt`, which turns a running site's files into variables for which apply changes nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ....module_utils._contract.partition_rules import PartitionRules
from ....module_utils._formats.c_numbers import whole_number
from ....module_utils._formats.partitions.findings import misreadings
from ....module_utils._formats.partitions.reading import NVIDIA_DIALECT, deciding_rule, read
from ....module_utils._model.errors import FabricError, first_few
from ....module_utils._model.findings import ERROR
from ....module_utils._model.members import MEMBERSHIPS, Member, widest_first
from ....module_utils._model.naming import AGGREGATION_NODES
from ....module_utils._model.option_facts import is_per_service_level, is_secret
from ....module_utils._model.partition import Partition
from ....module_utils._model.values import DEFAULT_PKEY, format_guid
from ....module_utils._system.files import read_file
from ....module_utils._system.parameters import Result
from ..intent.resolving import FabricIntent
from ..plan.building import Plan
from ..report.files import write_outputs
from ..report.variable_files import Verbatim, as_yaml
from ..run import Run
from ..state.managers import is_per_manager
from .inputs import refuse_to_replace_inputs
from .reading import live_plan

_PASSING = ("unlisted-manager", "missing-switch")  # Findings about the moment, which adopt must not waive for good.


def adopt(run: Run) -> Result:
    plan = live_plan(run)
    state, inventory, master = plan.state, run.inventory, plan.state.master
    if state.unreachable:
        raise FabricError(f"{first_few(state.unreachable)} is unreachable, so there is nothing to adopt from it.")
    hosts = [manager for manager in state.managers if manager.reported.options]
    problems = _inexpressible_rules(plan)
    problems += [f"{host.options.path} on {host.name}: {text}" for host in hosts for text in host.options.inexpressible]
    if problems:
        raise FabricError("\n".join(["Variables cannot say this. Mend these lines, then adopt again.", *problems]))

    shared = {
        name: value
        for name, value in (hosts[0].options.before if hosts else {}).items()
        if not is_per_manager(name) and all(host.options.before.get(name) == value for host in hosts)
    }
    secrets: set[str] = set()
    errors = [each for each in plan.findings if each.severity == ERROR and each.id not in _PASSING]
    fabric = {
        "fabric_opensm": _options(shared, "vault_opensm", secrets),
        "fabric_opensm_exclusive": True,
        "fabric_hold_quarantine": True,
        "fabric_managed_pkeys": "all",
        "fabric_partitions": [_partition(plan.intent, partition) for partition in master.before.partitions.values()],
        "fabric_waive": [f"{each.id}:{each.subject}".rstrip(":") for each in errors],
    }
    folder = inventory.path("fabric_adopt_dir")
    files = {folder / "group_vars" / inventory.group / "fabric.yml": as_yaml(fabric)}
    for host in hosts:
        own = {name: value for name, value in host.options.before.items() if name not in shared and name != "guid"}
        priority = {"opensm_priority": whole_number(own.pop("sm_priority"))} if "sm_priority" in own else {}
        variables = {
            "opensm_port_guid": format_guid(host.ports[0]),
            **priority,
            "opensm_config_file": host.options.path,
            "opensm_manage_service": False,
            "opensm_options": _options(own, "vault_" + re.sub(r"\W", "_", host.name), secrets),
        }
        files[folder / "host_vars" / host.name / "opensm.yml"] = as_yaml(variables)
    refuse_to_replace_inputs(run, inventory, "fabric_adopt_dir", files)
    _refuse_to_override(files)

    warnings = [f"Put {name} in Vault: its value stays on the manager." for name in sorted(secrets)]
    warnings += [
        f"The partitions of {manager.name} differ from those of {master.name}. apply will bring them in line."
        for manager in state.managers
        if manager.before.partitions != master.before.partitions
    ]
    warnings += [
        f"{host.name} has QoS on. Its policy file is not adopted, and stays until fabric_qos replaces it whole."
        for host in hosts
        if host.options.before.get("qos") == "TRUE"
    ]
    warnings += [text for host in state.plans.values() for text in host.warnings]
    summary = "Wrote " + ", ".join(map(str, files))
    return run.shown({**write_outputs(files, run.task.check_mode), "summary": summary}, warnings)


def _refuse_to_override(files: Mapping[Path, bytes]) -> None:
    """Ansible reads either a group's folder or its file, so a new folder would hide the file."""
    for path, content in files.items():
        twins = [path.parent.with_name(path.parent.name + suffix) for suffix in ("", ".yml", ".yaml", ".json")]
        hidden = [twin for twin in twins if twin.is_file()]
        if hidden or read_file(path) not in (None, content):
            raise FabricError(
                f"{[*hidden, path][0]} would be overridden. Move it, or set fabric_adopt_dir. Nothing was written."
            )


def _inexpressible_rules(plan: Plan) -> list[str]:
    master = plan.state.master
    if master.before.text is None:
        return []
    conf = read(master.before.content, NVIDIA_DIALECT)
    where = f"{master.reported.partitions_path} on {master.name}"
    problems = [f"{where}: {finding}" for finding in misreadings(conf) if finding.id == "skipped-group"]
    allow_both = master.options.before.get("allow_both_pkeys") == "TRUE"
    as_variables = PartitionRules.of_list(conf.partitions)
    differing: set[int] = set()
    for port, table in as_variables.predict(plan.intent.topology.end_ports(), master.ports[0], allow_both).items():
        if table != (actual := plan.after[port]):
            differing.update(key & DEFAULT_PKEY for key in table.keys ^ actual.keys or {table.index0, actual.index0})

    for pkey, rules in conf.rules_by_key.items():
        partition, line = conf.partitions[pkey], deciding_rule(rules).text.line
        groups = list(partition.groups.values())
        if partition.ipoib:
            groups.append(partition.settings)
        reasons = {
            "its rules differ in sl": partition.settings.sl is None,
            "its mtu or rate is not one of OpenSM's codes": not all(group.has_valid_codes for group in groups),
            "the order of its mentions lets a wider member override a narrower one": pkey in differing,
        }
        problems += [
            f"{where}: line {line}: {partition.label}: {reason}." for reason, applies in reasons.items() if applies
        ]
    return problems


def _partition(intent: FabricIntent, partition: Partition) -> dict[str, Any]:
    def selectors(members: Sequence[Member]) -> list[str]:
        keywords = [member for member in widest_first(members) if isinstance(member, str)]
        return [
            *keywords,
            *intent.selectors.fold((member for member in members if isinstance(member, int)), [AGGREGATION_NODES]),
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
