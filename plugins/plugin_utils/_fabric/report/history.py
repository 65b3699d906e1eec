"""The history for the terminal. What the records say stays text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ....module_utils._contract.history import FAILED, REFUSED, UNFINISHED, VERIFIED, WENT_BACK
from ....module_utils._model.errors import count_of, first_few
from ....module_utils._model.values import printable, readable_time
from .outline import MARKS
from .wording import Item, partition_sentences, shortened

RECORDS_SHOWN = 50
_LINES_IN_RECORD, _WIDTH = 20, 80
_OUTCOMES = {  # Each with the line above what the run set out to do.
    VERIFIED: ("Applied", None),
    REFUSED: ("Refused", "None of this was done:"),
    WENT_BACK: ("Went back", "It tried this:"),
    FAILED: ("Failed", "Some or all of this may be in force:"),
    UNFINISHED: ("Not finished", "It was killed, or still runs. Some or all of this may be in force:"),
}
Data = Mapping[str, Any]


def history_text(history: Data) -> str:
    """`history` is the data of history.json."""
    records, subject = history["changes"], history["from"] or "the fabric"
    lines = [f"History of {subject}, from {first_few(history['managers'])}: {count_of(len(records), 'record')}."]
    lines += [f"! {name} was not read, and may know of more: {why}" for name, why in history["unread"].items()]
    if history["problems"]:
        lines.append(f"! Left out: {first_few(history['problems'], 3)}")
    if history["previous_master"]:
        lines += ["", _takeover(history["master"], history["previous_master"])]
    for record in records[:RECORDS_SHOWN]:
        lines += ["", _heading(record), *(f"  {line}" for line in _body(record, bool(history["from"])))]
        if record["previous_master"] and not history["from"]:
            lines += ["", _takeover(record["master"], record["previous_master"])]
    if len(records) > RECORDS_SHOWN:
        lines += ["", f"history.json has {len(records) - RECORDS_SHOWN:,} older ones."]
    for name, until in history["dropped_until"].items():
        lines.append(f"! To make room, {name} has dropped its records up to {until[:4]}-{until[4:6]}-{until[6:8]}.")
    return "\n".join(map(printable, lines))


def _takeover(master: str, previous: str) -> str:
    return f"Takeover: {master} became master, after {previous}."


def _heading(record: Data) -> str:
    return f"{readable_time(record['time'])}  {_OUTCOMES[record['outcome']][0]}, by {record['by']}"


def _body(record: Data, is_filtered: bool) -> Iterator[str]:
    commit = f"Commit {record['commit'][:12]}" if record["commit"] else "No commit"
    if record["uncommitted_changes"]:
        commit += ", with uncommitted changes"
    plan = f"Plan {record['digest']}" + (", approved by its digest" if record["digest_was_given"] else "")
    yield f"{commit}. {plan}. Consent: {first_few(record['consent']) or 'none'}."
    if ports := record["quarantine"]["ports"]:  # Perhaps since an earlier run, so it is not among what this one did.
        yield f"! In quarantine, by this plan: {shortened(ports, _WIDTH)}"
    items = list(_items(record, is_filtered))
    if items and (lead := _OUTCOMES[record["outcome"]][1]):
        yield lead
    yield from (f"{MARKS[item.tone]} {item.text}" for item in items[:_LINES_IN_RECORD])
    if len(items) > _LINES_IN_RECORD:
        yield f"  and {len(items) - _LINES_IN_RECORD:,} more, in history.json"
    if record["unreachable"]:
        yield f"! Not reached: {first_few(record['unreachable'])}"
    yield from (record["error"] or "").splitlines()[:5]
    if record["verdict"]:
        yield record["verdict"].splitlines()[0]
    if record["master"] and record["master_after"] not in (None, record["master"]):
        yield _takeover(record["master_after"], record["master"])
    if record["cut"]:
        yield f"! This record was too large, and was cut in: {', '.join(record['cut'])}."


def _items(record: Data, is_filtered: bool) -> Iterator[Item]:
    for name, tone, title in (("held", "loss", "Put on hold"), ("lifted", "gain", "Lifted")):
        if ports := record["quarantine"][name]:
            yield Item(tone, f"{title}: {shortened(ports, _WIDTH)}")
    for change in record["partitions"]:
        yield from partition_sentences(change, _WIDTH)
        if is_filtered and record["outcome"] == VERIFIED and change["ports_after"] is not None:
            members = shortened(change["ports_after"], _WIDTH) or "no port"
            yield Item("good", f"{change['name']} ({change['pkey']}) then had {members}")
    if not (is_filtered and record["partitions"]):
        for change in record["changes"]:
            yield Item("change", f"{shortened(change['hosts'], _WIDTH)}: {change['summary'].removesuffix('.')}")
