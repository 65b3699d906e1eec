"""The record of one run of `apply`. It is made of what the run prints, and so holds no secret."""

from __future__ import annotations

import json
import re
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from ....module_utils._contract.history import FORMAT_VERSION, LARGEST_RECORD
from ....module_utils._model.reach import classes_of
from ....module_utils._model.values import DEFAULT_PKEY, format_guid, format_pkey
from ..._provenance import Commit
from ..intent.selectors import fold_hosts
from ..plan.access import partition_changes, talking_ports
from ..plan.building import Plan
from ..plan.holds import ports_held_anew

Record = dict[str, Any]
_LONGEST_TEXT, _LONGEST_NAME = 2000, 200
_ROOM_FOR_OUTCOME = 2 * 12 * _LONGEST_TEXT + 1000  # Two texts, of which JSON may spell a character with 12.


def record_of(plan: Plan, commit: Commit, outcome: str) -> Record:
    intent, state, inventory = plan.intent, plan.state, plan.intent.inventory
    fold, holds, names = intent.selectors.fold, intent.holds, intent.topology.names
    touched = {*plan.changed_ports, *intent.request.quarantine, *holds.to_lift}
    hosts: dict[str, list[str]] = {}
    for host, change in plan.changes:
        if plan.is_made(change):
            hosts.setdefault(change.summary, []).append(host)
    record = {
        "format_version": FORMAT_VERSION,
        "id": f"{re.sub('[-:]', '', inventory.started[:26])}Z-{secrets.token_hex(4)}",
        "time": inventory.started,
        "by": inventory.operator[:_LONGEST_NAME],
        "commit": commit.id and commit.id[:_LONGEST_NAME],
        "uncommitted_changes": commit.has_uncommitted_changes,
        "digest": plan.digest,
        "digest_was_given": str(inventory.variables.get("fabric_plan_digest", "")).strip() == plan.digest,
        "consent": list(intent.request.consent),
        "master": state.master.name if state.has_master else None,
        "unreachable": list(state.unreachable),
        "partitions": _partitions(plan),
        "quarantine": {
            "ports": fold(intent.request.quarantine),
            "held": fold(ports_held_anew(plan.intent, state)),
            "lifted": fold(holds.to_lift),
        },
        "changes": [{"hosts": fold_hosts(each), "summary": summary} for summary, each in hosts.items()],
        "port_names": {format_guid(port): str(names[port]) for port in sorted(touched) if port in names},
        "outcome": outcome,
        "verdict": None,
        "error": None,
        "master_after": None,
        "cut": [],
    }
    return cut_to_size(record)


def closed(record: Record, outcome: str, verdict: Mapping[str, Any] | None, errors: Sequence[str]) -> Record:
    """The record with how its run has ended. `verdict` is the data of verdict.json."""
    texts = {"verdict": verdict["summary"] if verdict else "", "error": "\n".join(dict.fromkeys(errors))}
    return {
        **record,
        **{name: text[:_LONGEST_TEXT] or None for name, text in texts.items()},
        "outcome": outcome,
        "master_after": verdict["master"] if verdict else None,
        "cut": [*record["cut"], *(name for name, text in texts.items() if len(text) > _LONGEST_TEXT)],
    }


def as_text(value: object) -> str:
    return json.dumps(value, separators=(",", ":")) + "\n"


def cut_to_size(record: Record) -> Record:
    """The record, halving its longest list until it fits. `cut` names what has lost something."""
    record = dict(json.loads(as_text(record)))
    while len(as_text(record)) > LARGEST_RECORD - _ROOM_FOR_OUTCOME:
        if record["port_names"]:  # They serve only to follow a port that was renamed.
            name, record["port_names"] = "port_names", {}
        else:
            lists = [(name, record[name]) for name in ("partitions", "changes", "consent", "unreachable")]
            lists += [("quarantine", ports) for ports in record["quarantine"].values()]
            name, longest = max(lists, key=lambda each: len(as_text(each[1])))
            if name == "partitions" and any(each["ports_after"] for each in longest):
                for each in longest:
                    name, each["ports_after"] = "ports_after", None
            else:
                del longest[len(longest) // 2 :]
        if name not in record["cut"]:
            record["cut"].append(name)
    return record


def _partitions(plan: Plan) -> list[dict[str, Any]]:
    """The master's changes as plan.json has them, each with all the ports that the partition has afterwards."""
    changes = partition_changes(plan.intent, plan.state.master)
    members: dict[str, list[int]] = {change["pkey"]: [] for change in changes}
    for ports in classes_of(talking_ports(plan.intent), plan.after) if changes else ():
        for pkey in members.keys() & {format_pkey(key & DEFAULT_PKEY) for key in plan.after[ports[0]].keys}:
            members[pkey] += ports
    return [{**change, "ports_after": plan.intent.selectors.fold(members[change["pkey"]])} for change in changes]
