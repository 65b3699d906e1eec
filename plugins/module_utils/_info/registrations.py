"""The subsets that only the subnet administrator knows: what hosts have joined, offered and subscribed to."""

from __future__ import annotations

from collections import defaultdict

from .._formats import sa_records
from .._formats.sa_records import MEMBERS, SERVICES, SUBSCRIPTIONS, Kind, Reply, group_gid
from .._model.errors import first_few
from .._model.values import DEFAULT_PKEY, FULL_MEMBER_BIT, format_pkey
from .equipment import Rows
from .fabric import CUT_SHORT, HIDDEN, NO_ANSWER, REFUSED, Fabric, Gap

_UNTRUSTED = 0


def multicast_groups(fabric: Fabric) -> Rows:
    """The groups and their members. An untrusted query lists groups. A trusted one lists members, so no empty group."""
    groups = sorted(_listed(fabric, MEMBERS))
    _note_hidden_partitions(fabric)
    members = _members(fabric, [group_gid(group) for group in groups]) if groups else {}
    return [{**sa_records.describe_group(group), "members": members.get(group_gid(group))} for group in groups]


def services(fabric: Fabric) -> Rows:
    records = sorted(_listed(fabric, SERVICES))
    _note_hidden_partitions(fabric)
    return [sa_records.describe_service(record) for record in records]


def subscriptions(fabric: Fabric) -> Rows:
    records = _listed(fabric, SUBSCRIPTIONS)
    if records and (trusted := _ask_trusted(fabric, SUBSCRIPTIONS, "the subscribers' queue pairs")):
        records = trusted.records
    _note_hidden_ports(fabric)
    return [sa_records.describe_subscription(record) for record in sorted(records)]


def _members(fabric: Fabric, groups: list[bytes]) -> dict[bytes, Rows]:
    reply = _ask_trusted(fabric, MEMBERS, "the members of groups")
    if reply is None:
        return {}
    records: dict[bytes, list[bytes]] = defaultdict(list)
    for record in reply.records:
        records[group_gid(record)].append(record)
    unfinished = []
    if reply.is_cut_short:  # Shorter replies may arrive whole.
        for gid in groups:
            own = _ask(fabric, MEMBERS, fabric.local.sa_key, gid)
            if own and not own.status:
                records[gid] = own.records
            if not own or own.status or own.is_cut_short:
                unfinished.append(sa_records.format_gid(gid))
    if unfinished:
        fabric.gaps.append(Gap(CUT_SHORT, f"the SA's list of the members of {first_few(unfinished)} was cut short."))
    return {gid: [sa_records.describe_member(record) for record in sorted(records[gid])] for gid in groups}


def _listed(fabric: Fabric, kind: Kind) -> list[bytes]:
    reply = _ask(fabric, kind, _UNTRUSTED)
    if reply is None:
        fabric.gaps.append(Gap(NO_ANSWER, "no answer from the SA. Check that a master runs, or raise sa_timeout."))
    elif reply.status:
        fabric.gaps.append(Gap(REFUSED, f"the SA refused the query with status 0x{reply.status:04x}."))
    elif reply.is_cut_short:
        fabric.gaps.append(Gap(CUT_SHORT, f"the SA's list was cut short after record {len(reply.records)}."))
    return reply.records if reply else []


def _ask_trusted(fabric: Fabric, kind: Kind, withheld: str) -> Reply | None:
    key = fabric.local.sa_key
    reply = _ask(fabric, kind, key) if key else None
    if reply and not reply.status:
        return reply
    cause = "It did not take this one: check sa_key." if key else "Give sa_key."
    fabric.gaps.append(Gap(HIDDEN, f"the SA shows {withheld} only for its key. {cause}"))
    return None


def _ask(fabric: Fabric, kind: Kind, key: int, gid: bytes = b"") -> Reply | None:
    if key in fabric.unanswered_keys or not fabric.sa_client:
        return None
    reply = fabric.sa_client.ask(sa_records.table_request(kind, key, gid))
    if reply is None:
        fabric.unanswered_keys.add(key)
    return reply


def _note_hidden_partitions(fabric: Fabric) -> None:
    tables = fabric.pkey_tables
    fabric.note_silence(fabric.name(guid) for guid, table in tables.items() if table is None)
    own = tables[fabric.local_port]
    if own is None:
        return
    in_use = {key & DEFAULT_PKEY for table in tables.values() if table for key in table.keys}
    held = {key & DEFAULT_PKEY for key in own.keys}
    has_both = any(key ^ FULL_MEMBER_BIT in table.keys for table in tables.values() if table for key in table.keys)
    # With allow_both_pkeys, OpenSM looks for the asking port's limited key alone.
    overlooked = held - own.keys if has_both or fabric.local.allows_both_pkeys else set()
    for pkeys, cause in (
        (in_use - held, "the local port is no member. Ask from a member."),
        (overlooked, "with allow_both_pkeys it passes over ports that are only full members. Ask from a limited one."),
    ):
        if keys := first_few(map(format_pkey, sorted(pkeys))):
            fabric.gaps.append(Gap(HIDDEN, f"the SA hides those of {keys}, since {cause}"))


def _note_hidden_ports(fabric: Fabric) -> None:
    own = fabric.pkey_table(fabric.local_port)
    if own is None:
        fabric.note_silence([fabric.name(fabric.local_port)])
    elif DEFAULT_PKEY | FULL_MEMBER_BIT not in own.keys:  # A full default member reaches every port.
        partners = {key | FULL_MEMBER_BIT for key in own.keys}
        partners |= {key & DEFAULT_PKEY for key in own.keys if key & FULL_MEMBER_BIT}
        tables = fabric.pkey_tables.items()
        if apart := [fabric.name(guid) for guid, table in tables if not table or not table.keys & partners]:
            message = (
                f"the SA hides those of {first_few(apart)}, which the local port cannot reach. Ask from the master."
            )
            fabric.gaps.append(Gap(HIDDEN, message))
