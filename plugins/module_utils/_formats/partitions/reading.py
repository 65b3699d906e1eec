"""What a whole partitions.conf means: its partitions, and the tables that follow from it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..._model.members import ALL, ALL_VCAS, FULL, SELF, settle_mentions, with_default_members
from ..._model.multicast import BROADCAST_MGID, GroupsByKey, GroupSettings, created_groups, why_group_is_skipped
from ..._model.partition import Partition
from ..._model.tables import Rule, Table, predict_tables
from ..._model.topology import EndPort
from ..._model.values import DEFAULT_PKEY, RATE_GBPS
from .rules import RuleMeaning, assign_keys, name_and_key, read_rule
from .syntax import Parsed, Problem, parse, quoted, readable

BYTE_ORDER_MARK = "\xef\xbb\xbf"
OPEN_DEFAULT = Partition(DEFAULT_PKEY, "Default", {ALL: FULL, SELF: FULL}, ipoib=True)
NO_RULES = Problem(1, "the file holds no rule, which OpenSM counts as an error.")
RUNS_OPEN = "OpenSM drops the whole file and runs the fabric wide open, with every port a full member of one partition"


@dataclass(frozen=True)
class Dialect:
    extra_keywords: Collection[str] = ()  # What the installed build knows beyond upstream's.
    fragment: bool = False  # The file is only part of the configuration.
    highest_rate: int = max(RATE_GBPS)  # The build's last rate code.


NVIDIA_DIALECT = Dialect((ALL_VCAS,))


@dataclass
class PartitionsConf:
    parsed: Parsed
    rules: list[RuleMeaning]
    error: Problem | None
    dialect: Dialect
    exists: bool = True
    _predictions: dict[object, dict[int, Table]] = field(default_factory=dict, repr=False, compare=False)

    @property
    def is_open(self) -> bool:
        """Whether OpenSM falls back to one partition for all."""
        return self.error is not None or not self.exists

    @cached_property
    def rules_by_key(self) -> dict[int, list[RuleMeaning]]:
        grouped: dict[int, list[RuleMeaning]] = {}
        for rule in self.rules:
            grouped.setdefault(rule.pkey, []).append(rule)
        return grouped

    @cached_property
    def partitions(self) -> dict[int, Partition]:
        """The partitions in force, in the file's order."""
        if self.is_open:
            return {} if self.dialect.fragment else {DEFAULT_PKEY: OPEN_DEFAULT}
        by_key = self.rules_by_key
        if not self.dialect.fragment and DEFAULT_PKEY not in by_key:
            by_key = {DEFAULT_PKEY: [], **by_key}
        return {pkey: merge_rules(pkey, rules, self.dialect) for pkey, rules in by_key.items()}

    def predict(self, ports: Iterable[EndPort], manager_port: int, allow_both_pkeys: bool = False) -> dict[int, Table]:
        """Each port's table, by GUID. It is remembered, because a plan asks the same several times."""
        question = (tuple(ports), manager_port, allow_both_pkeys)
        tables = self._predictions.get(question)
        if tables is None:
            tables = self._predictions[question] = predict_tables(self.model_rules(), *question, self.is_open)
        return dict(tables)

    def model_rules(self) -> list[Rule]:
        return [Rule(rule.pkey, rule.grants) for rule in self.rules]

    def multicast_groups(self) -> GroupsByKey:
        """The groups of a freshly started OpenSM. It deletes a partition that has no members, with its groups."""
        groups: GroupsByKey = {pkey: {} for pkey, partition in self.partitions.items() if partition.members}
        definitions = []
        for rule in self.rules:
            if rule.ipoib:
                definitions.append((rule.pkey, BROADCAST_MGID, rule.settings))
            for mgid, settings, _token in rule.groups:
                if not why_group_is_skipped(mgid, settings, rule.pkey, rule.settings):
                    definitions.append((rule.pkey, mgid, settings))
        if self.is_open:
            definitions.append((DEFAULT_PKEY, BROADCAST_MGID, GroupSettings()))
        for pkey, mgid, settings in definitions:
            if pkey in groups:  # The first definition of a group decides.
                groups[pkey] = {**created_groups(mgid, settings, pkey), **groups[pkey]}
        return groups


def read(content: bytes | None, dialect: Dialect | None = None) -> PartitionsConf:
    """The file as OpenSM reads it at its start. None stands for a missing file."""
    dialect = dialect or Dialect()
    if content is None:
        return PartitionsConf(Parsed(), [], None, dialect, exists=False)
    return interpret(parse(content.decode("latin-1"), like_opensm=True), dialect)


def interpret(parsed: Parsed, dialect: Dialect) -> PartitionsConf:
    rules: list[RuleMeaning] = []
    for text, pkey in zip(parsed.document.rules, assign_keys(parsed.document.rules)):
        if pkey is None:
            cause = f"{quoted(text.header[0].text)} gives no usable key. Start the rule with name=0x0010."
            return PartitionsConf(parsed, rules, Problem(text.line, cause), dialect)
        rules.append(read_rule(text, pkey, dialect.extra_keywords))
        if rules[-1].error:
            return PartitionsConf(parsed, rules, rules[-1].error, dialect)
    return PartitionsConf(parsed, rules, parsed.error or (None if rules or dialect.fragment else NO_RULES), dialect)


def deciding_rule(rules: Sequence[RuleMeaning]) -> RuleMeaning:
    """The rule whose flags are the partition's settings: the first that creates a group."""
    return min(rules, key=lambda rule: (not rule.ipoib, not rule.ipoib and not rule.groups))


def merge_rules(pkey: int, rules: Sequence[RuleMeaning], dialect: Dialect) -> Partition:
    """One partition from all the rules with its key."""
    grants = settle_mentions([mention for rule in rules for mention in rule.grants])
    members = {member: grant.membership for member, grant in grants.items()}
    if pkey == DEFAULT_PKEY and not dialect.fragment:
        members = with_default_members(members)
    if not rules:
        return Partition(pkey, "Default", members)

    settings = deciding_rule(rules).settings
    groups: dict[int, GroupSettings] = {}
    ipoib = index0 = False
    for rule in rules:
        ipoib, index0 = ipoib or rule.ipoib, index0 or rule.index0
        if rule.settings.sl != settings.sl:
            settings = replace(settings, sl=None)
        for group in rule.groups:
            groups.setdefault(group.mgid, group.settings)
    partition = Partition(pkey, label_of(rules[0]), members, index0, ipoib, settings, groups)
    if index0 and members and (len(rules) > 1 or pkey == DEFAULT_PKEY):  # Only then can some members lack it.
        return partition.with_index0(frozenset(member for member, grant in grants.items() if grant.index0))
    return partition


def label_of(rule: RuleMeaning) -> str:
    return readable(name_and_key(rule.text)[0].removeprefix(BYTE_ORDER_MARK)) or f"{rule.pkey:04x}"
