"""A subnet manager's partitions, in one form for all kinds of manager."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._formats.partitions.editing import Edit
from .._model.members import ALL, FULL, Grant, Member, widest_first
from .._model.multicast import GroupSettings
from .._model.partition import Partition
from .._model.tables import Rule, Table, predict_tables
from .._model.topology import EndPort
from .._model.values import DEFAULT_PKEY, format_pkey


@dataclass(frozen=True)
class PartitionRules:
    partitions: Mapping[int, Partition]
    rules: Sequence[Rule]  # In the order in which the manager reads them, which decides the ports' tables.
    is_open: bool = False  # Its file is missing or rejected, so it falls back to one partition for all.
    text: str | None = None  # Of its partitions.conf, as Latin-1, where it has one.

    @classmethod
    def of_edit(cls, content: bytes | None, edit: Edit) -> tuple[PartitionRules, PartitionRules]:
        """Those of a file with this content, and those after the edit."""
        before = cls(edit.partitions_before, edit.rules_before, edit.was_open, _as_text(content))
        if edit.content == content:
            return before, before
        return before, cls(edit.after.partitions, edit.after.model_rules(), edit.after.is_open, _as_text(edit.content))

    @property
    def content(self) -> bytes | None:
        return None if self.text is None else self.text.encode("latin-1")

    @property
    def is_rejected(self) -> bool:
        return self.is_open and self.text is not None

    @classmethod
    def of_list(cls, partitions: Mapping[int, Partition]) -> PartitionRules:
        """The rules under which each narrower member has its way."""
        rules = []
        for pkey, partition in partitions.items():
            grants = partition.grants()
            rules.append(Rule(pkey, [(member, grants[member]) for member in widest_first(grants)]))
        return cls(partitions, rules)

    def with_full_default(self, members: Iterable[Member]) -> PartitionRules:
        """The rules of a manager that adds these full members to the default partition, unless that names them."""
        default = self.partitions[DEFAULT_PKEY]
        grant = Grant(FULL, ALL in default.index0_members)
        mentions = [(member, grant) for member in members if member not in default.members]
        return replace(self, rules=[*self.rules, Rule(DEFAULT_PKEY, mentions)])

    def predict(self, ports: Iterable[EndPort], master: int, allow_both_pkeys: bool) -> dict[int, Table]:
        return predict_tables(self.rules, ports, master, allow_both_pkeys, self.is_open)

    def to_data(self) -> dict[str, Any]:
        """JSON has no numbers as keys, so mappings become pairs."""
        partitions = [
            {**vars(each), "members": list(each.members.items()), "groups": list(each.groups.items())}
            for each in self.partitions.values()
        ]
        return {**vars(self), "partitions": partitions}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> PartitionRules:
        rules = [
            Rule(pkey, [(member, Grant(*grant)) for member, grant in mentions]) for pkey, mentions in data["rules"]
        ]
        return cls(
            {each["pkey"]: _partition(each) for each in data["partitions"]}, rules, data["is_open"], data["text"]
        )


def _partition(data: Mapping[str, Any]) -> Partition:
    index0 = data["index0"] if isinstance(data["index0"], bool) else frozenset(data["index0"])
    groups = {mgid: _settings(group) for mgid, group in data["groups"]}
    return Partition(
        data["pkey"], data["name"], dict(data["members"]), index0, data["ipoib"], _settings(data["settings"]), groups
    )


def _settings(data: Mapping[str, Any]) -> GroupSettings:
    return GroupSettings(**{**data, "scope": frozenset(data["scope"])})


def differing_keys(one: PartitionRules, other: PartitionRules) -> list[str]:
    ours, theirs = one.partitions, other.partitions
    return [format_pkey(pkey) for pkey in sorted({*ours, *theirs}) if ours.get(pkey) != theirs.get(pkey)]


def _as_text(content: bytes | None) -> str | None:
    return None if content is None else content.decode("latin-1")
