"""What a policy needs from the partitions."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ..errors import FabricError, first_few
from ..findings import Finding
from ..members import LIMITED, SELF
from ..partition import Partition
from ..values import format_pkey
from .policy import Policy
from .request import parse_qos

Partitions = Mapping[int, Partition]


class Lack(NamedTuple):
    user: str  # The part of the policy,
    partition: int | str  # and the key or name that it gives.
    is_missing: bool  # Otherwise it has too few full members.
    drops_policy: bool

    def __str__(self) -> str:
        name = format_pkey(self.partition) if isinstance(self.partition, int) else repr(self.partition)
        state = "does not exist" if self.is_missing else "has fewer than two full members"
        effect = ", so OpenSM drops the whole policy" if self.drops_policy else ""
        return f"{self.user} names the partition {name}, which {state}{effect}"


def lacks(policy: Policy, partitions: Partitions) -> list[Lack]:
    """What the policy needs and the partitions lack. A range of keys needs none, except in a rule for IPoIB."""
    strict = list(_ipoib_lacks(policy, partitions))
    users = [(rule.label, rule.pkeys) for rule in policy.all_rules if all(rule.label != lack.user for lack in strict)]
    users += [(f"the level {level.name}", level.pkeys) for level in policy.levels.values()]
    users += [(f"the port group {group.name}", group.pkeys) for group in policy.port_groups.values()]
    names = {partition.name for partition in partitions.values()}
    return [
        *strict,
        *(Lack(user, key, True, False) for user, keys in users for key in keys.singles if key not in partitions),
        *(
            Lack(f"the port group {group.name}", name, True, False)
            for group in policy.port_groups.values()
            for name in sorted(group.partition_names - names)
        ),
    ]


def ipoib_keys(policy: Policy) -> Iterator[tuple[str, int]]:
    """The keys that must have two full members on the fabric, each with the rule that asks for it."""
    for rule in policy.protocols:
        if policy.needs_ipoib_partitions and rule.protocol == "ipoib":
            for first, last in rule.as_rule().pkeys.spans:
                yield from ((rule.label, pkey) for pkey in range(first, last + 1))


def require_partitions(policy: Policy, partitions: Partitions, known_pkeys: Collection[int] | None = None) -> None:
    """Refuse a policy whose partitions are lacking. Nothing is assumed about keys outside `known_pkeys`."""
    found = [lack for lack in lacks(policy, partitions) if known_pkeys is None or lack.partition in known_pkeys]
    if found:
        raise FabricError(f"{first_few(map(str, found), 4)}. Keep the partition, or take its key out of the policy.")


def overridden_levels(policy: Policy, partitions: Partitions) -> list[str]:
    """A warning for each partition whose SL the policy overrides. With a policy, path records no longer take it."""
    warnings = []
    for pkey, partition in partitions.items():
        if not partition.settings.sl:
            continue
        general = (
            rule
            for rule in policy.all_rules
            if not (rule.sources or rule.destinations or rule.service_ids or rule.qos_classes)
        )
        rule = next((rule for rule in general if not rule.pkeys or pkey in rule.pkeys), None)
        if rule and rule.level.sl != partition.settings.sl:
            warnings.append(
                f"{partition.label} has sl {partition.settings.sl}, but {rule.label} gives its paths SL "
                f"{rule.level.sl}. Add a rule for its key."
            )
    return warnings


def validate_qos(value: object, partitions: Partitions, known_pkeys: Collection[int] | None = None) -> list[Finding]:
    """Everything that can be said about a QoS variable without a subnet manager."""
    try:
        policy = parse_qos(value).policy
        if not policy:
            return []
        require_partitions(policy, partitions, known_pkeys)
    except FabricError as error:
        return [Finding("qos-invalid", str(error), severity="error")]
    return [Finding("qos-overrides-sl", text) for text in overridden_levels(policy, partitions)]


def _ipoib_lacks(policy: Policy, partitions: Partitions) -> Iterator[Lack]:
    for user, pkey in ipoib_keys(policy):
        members = partitions[pkey].members if pkey in partitions else {}
        full = [member for member, membership in members.items() if membership != LIMITED]
        if len(full) < 2 and all(isinstance(member, int) or member == SELF for member in full):
            yield Lack(user, pkey, pkey not in partitions, True)
