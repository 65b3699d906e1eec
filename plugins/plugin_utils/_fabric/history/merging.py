"""One history from the records of all managers."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from ....module_utils._contract.history import (
    FAILED,
    FORMAT_VERSION,
    REFUSED,
    UNFINISHED,
    VERIFIED,
    WENT_BACK,
    ManagerHistory,
)
from ....module_utils._model.errors import FabricError
from .record import Record

_TEXT_OR_NULL = (str, type(None))
_PARTITION = {
    **dict.fromkeys(("pkey", "action"), str),
    "name": _TEXT_OR_NULL,
    "members": [{"before": _TEXT_OR_NULL, "after": _TEXT_OR_NULL, "ports": [str]}],
    "settings": [{"name": str, "before": object, "after": object}],
    "index0": {"gained": [str], "lost": [str]},
    "ports_after": (list, type(None)),
}
_SHAPE = {
    **dict.fromkeys(("id", "time", "by", "digest", "outcome"), str),
    **dict.fromkeys(("commit", "master", "master_after", "verdict", "error"), _TEXT_OR_NULL),
    **{name: [str] for name in ("consent", "unreachable", "cut")},
    "uncommitted_changes": (bool, type(None)),
    "digest_was_given": bool,
    "partitions": [_PARTITION],
    "quarantine": {name: [str] for name in ("ports", "held", "lifted")},
    "changes": [{"hosts": [str], "summary": str}],
    "port_names": dict,
}


class History(NamedTuple):
    records: list[Record]  # Newest first.
    problems: list[str]  # The files that were left out, and why.
    master: str | None  # Now.
    previous_master: str | None  # The one after the last record, if that is another.


def merge_histories(histories: Mapping[str, ManagerHistory]) -> History:
    """Each record also gets `kept_by`, and `previous_master` if the master has changed since the one before it."""
    records: dict[str, Record] = {}
    problems = [f"{host}: {problem}" for host, history in histories.items() for problem in history.problems]
    for host, history in histories.items():
        for path, text in history.records:
            try:
                record = parse_record(text)
            except FabricError as error:
                problems.append(f"{host}: {path} {error}")
                continue
            known = records.get(record["id"], {**record, "kept_by": []})
            newer = record if known["outcome"] == UNFINISHED else known
            records[record["id"]] = {**newer, "kept_by": [*known["kept_by"], host]}

    in_order, last = [records[name] for name in sorted(records)], None
    for record in in_order:
        record["previous_master"] = last if record["master"] not in (None, last) else None
        last = record["master_after"] or record["master"] or last
    masters = [host for host, history in histories.items() if history.is_master]
    master = masters[0] if len(masters) == 1 else None
    return History(in_order[::-1], problems, master, last if master not in (None, last) else None)


def parse_record(text: str) -> Record:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        raise FabricError("is damaged.") from None
    if _fits(record, {"format_version": int}) and record["format_version"] > FORMAT_VERSION:
        raise FabricError(f"is in format {record['format_version']}. Upgrade the collection to read it.")
    if not _fits(record, _SHAPE) or record["outcome"] not in (UNFINISHED, REFUSED, FAILED, WENT_BACK, VERIFIED):
        raise FabricError("is damaged.")
    names = [
        *record["port_names"].values(),
        *(name for each in record["partitions"] for name in each["ports_after"] or ()),
    ]
    if not _fits(names, [str]):
        raise FabricError("is damaged.")
    return dict(record)


def _fits(value: object, shape: Any) -> bool:
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(name in value and _fits(value[name], shape[name]) for name in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    return isinstance(value, shape)
