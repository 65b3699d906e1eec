"""Takes ports out of a partition, however they are in it."""

from __future__ import annotations

from dataclasses import replace

from .members import ALL, ALL_CAS, ALL_ROUTERS, ALL_SWITCHES, FULL, LIMITED, SELF, Grant, Member
from .partition import Partition
from .requests import Intent
from .values import DEFAULT_PKEY


def with_quarantine(partition: Partition, intent: Intent) -> Partition:
    grants = partition.grants()
    changed = _demoted(grants, intent) if partition.pkey == DEFAULT_PKEY else _removed(grants, intent)
    if changed == grants:
        return partition
    first = frozenset(member for member, grant in changed.items() if grant.index0)
    members = {member: grant.membership for member, grant in changed.items()}
    return replace(partition, members=members).with_index0(first if members else partition.index0 is True)


def _demoted(grants: dict[Member, Grant], intent: Intent) -> dict[Member, Grant]:
    """The grants with the quarantined ports limited. No port can leave the default partition."""
    by_keyword = grants.get(ALL_CAS, grants.get(ALL, Grant(LIMITED)))
    full = [port for port in intent.quarantine if grants.get(port, by_keyword).membership != LIMITED]
    own = by_keyword._replace(membership=FULL) if by_keyword.membership == LIMITED else by_keyword
    return {SELF: own, **grants, **dict.fromkeys(full, Grant(LIMITED))} if full else grants


def _removed(grants: dict[Member, Grant], intent: Intent) -> dict[Member, Grant]:
    """The grants without the quarantined ports. OpenSM has no "all but", so keywords give way to a list."""
    listed: dict[Member, Grant] = {}
    if ALL in grants:
        listed = dict.fromkeys((ALL_SWITCHES, ALL_ROUTERS), grants[ALL])
    if by_keyword := grants.get(ALL_CAS, grants.get(ALL)):
        listed.update(dict.fromkeys(intent.adapters, by_keyword))
    gone = {ALL, ALL_CAS, *intent.quarantine}
    return {member: grant for member, grant in {**listed, **grants}.items() if member not in gone}
