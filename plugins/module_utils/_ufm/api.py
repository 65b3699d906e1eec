"""Carries out an intent through UFM's REST API, and believes only what it reads back."""

from __future__ import annotations

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from .._model.errors import FabricError, first_few, located
from .._model.members import FULL, LIMITED
from .._model.partition import Partition
from .._model.requests import Intent
from .client import Client
from .limits import plan_for_api
from .outcome import Outcome, Precondition
from .planner import plan_writes
from .replies import Inventory, can_create_empty, entries_by_key, read_inventory, read_partition
from .writes import PKEYS, Write, remove_members

_DEFAULT_UNKNOWN = (
    "This UFM does not tell the default partition's membership. All ports are taken to be full members, as they are "
    "unless default_membership in gv.cfg says otherwise."
)
_EXTENSION_UNSEEN = (
    "UFM's API may not show the partitions in partitions.conf.user_ext. A quarantined port stays in any that has it."
)


def through_api(client: Client, intent: Intent, precondition: Precondition, only_reads: bool) -> Outcome:
    where = f"UFM at {client.url}"
    with located(where):
        creates_empty = can_create_empty(client.get("/app/ufm_version"))
        inventory = _read_all(client)
    target, warnings = plan_for_api(inventory, intent, creates_empty)
    writes = plan_writes(inventory.partitions, target, creates_empty)
    if not inventory.knows_default:
        warnings.append(_DEFAULT_UNKNOWN)
    if intent.quarantine:
        warnings.append(_EXTENSION_UNSEEN)
    outcome = Outcome(inventory.partitions, target, list(map(str, writes)), warnings, keeps_managers_full=True)
    precondition(outcome)
    if writes and not only_reads:
        with located(where):
            outcome.after = _carry_out(client, writes, intent, creates_empty).partitions
    return outcome


def _carry_out(client: Client, writes: Sequence[Write], intent: Intent, creates_empty: bool) -> Inventory:
    sent = confirmed = 0
    try:
        for write in writes:
            _require_assumed_members(client, write)
            sent += 1
            client.send(write.method, write.path, write.body)
            _confirm(client, write)
            confirmed += 1
        after = _read_all(client)
        if left := plan_writes(after.partitions, plan_for_api(after, intent, creates_empty)[0], creates_empty):
            raise FabricError(
                f"a last reading still calls for {first_few(map(str, left), 3)}. Does another client change these keys?"
            )
    except FabricError as error:
        doubt = f" The next, '{writes[confirmed]}', may or may not have been carried out." if sent > confirmed else ""
        raise FabricError(
            f"{error} {confirmed} of {len(writes)} requests are confirmed.{doubt} Run again to finish.",
            **error.result,
            changed=sent > 0,
            commands=list(map(str, writes[:confirmed])),
            pending_commands=list(map(str, writes[confirmed:])),
        ) from None
    return after


def _require_assumed_members(client: Client, write: Write) -> None:
    if write.overwrites is not None:
        found = _read_one(client, write.pkey)
        if (found.grants() if found else {}) != write.overwrites:
            raise FabricError(
                f"'{write}' was not sent: it would undo what another client has just done to the members."
            )


def _confirm(client: Client, write: Write) -> None:
    found = _read_one(client, write.pkey)
    unmet = write.unmet(found)
    if not unmet:
        return
    problem = f"UFM accepted '{write}', but {first_few(unmet, 3)}."
    asked_limited = [member for member, grant in write.grants.items() if grant and grant.membership == LIMITED]
    too_strong = [member for member in asked_limited if found and found.members.get(member) == FULL]
    with located(f"{problem} Those ports STILL HAVE more than was asked, because their removal failed"):
        for removal in remove_members(write.pkey, too_strong):
            client.send(removal.method, removal.path)
            if remaining := removal.unmet(_read_one(client, write.pkey)):
                raise FabricError(f"{first_few(remaining, 3)}.")
    if too_strong:
        problem += " The ports that got more than was asked were taken out of it."
    raise FabricError(problem)


def _read_all(client: Client) -> Inventory:
    """All partitions, from two lists: one cannot give members and QoS at once."""
    entries = entries_by_key(client.get(f"{PKEYS}?guids_data=true"))
    with_qos = entries_by_key(client.get(f"{PKEYS}?qos_conf=true"))
    whole = {
        pkey: {**with_qos[pkey], **entry} if pkey in with_qos else _entry(client, pkey)  # It went between the lists.
        for pkey, entry in entries.items()
    }
    return read_inventory({pkey: entry for pkey, entry in whole.items() if entry != {}})


def _read_one(client: Client, pkey: int) -> Partition | None:
    entry = _entry(client, pkey)
    return None if entry == {} else read_partition(pkey, entry)


def _entry(client: Client, pkey: int) -> Any:
    """UFM's entry, or {} for a missing partition, which some releases answer with 404."""
    try:
        return client.get(f"{PKEYS}/{pkey:#x}?guids_data=true&qos_conf=true")
    except FabricError as error:
        if error.result.get("status") == HTTPStatus.NOT_FOUND:
            return {}
        raise
