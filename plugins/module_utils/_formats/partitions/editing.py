"""Carries out an intent on partitions.conf, and proves that the result means what was asked."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..._model.edits import plan_partitions, require_manager_membership
from ..._model.errors import FabricError, located
from ..._model.members import ALL, ALL_CAS, ALL_VCAS, LIMITED
from ..._model.multicast import GroupsByKey
from ..._model.partition import Partition
from ..._model.requests import Intent
from ..._model.tables import Rule
from ..._model.values import DEFAULT_PKEY, RATE_GBPS, format_pkey
from .bystanders import changed_bystander
from .comments import LiftedComments
from .draft import Draft, pin_key
from .mending import without_editor_marks, without_hazards
from .reading import NO_RULES, OPEN_DEFAULT, RUNS_OPEN, Dialect, PartitionsConf, interpret, label_of, read
from .rewrite_in_order import set_members_in_order
from .rewrite_members import set_members
from .rewrite_settings import set_settings
from .rules import NAME_BYTES_KEPT, NO_GID, assign_keys, has_generated_key, name_and_key
from .syntax import OVERLONG_LINE, overlong_lines, parse, quoted
from .tree import Document, RuleText

_RULE_WITHOUT_A_FILE = "Default=0x7fff, ipoib : ALL=full, SELF=full;\n"


@dataclass
class Edit:
    content: bytes | None
    after: PartitionsConf
    groups_before: GroupsByKey
    partitions_before: Mapping[int, Partition]  # These are copies, since an edit changes the parsed file in place.
    rules_before: Sequence[Rule]
    was_open: bool
    warnings: list[str] = field(default_factory=list)
    discards_content: bool = False  # The old file was unreadable, and nothing of it is kept.

    @classmethod
    def none(cls, content: bytes | None, conf: PartitionsConf) -> Edit:
        """The edit that leaves this file as it is."""
        return cls(content, conf, conf.multicast_groups(), conf.partitions, conf.model_rules(), conf.is_open)


def edit_partitions(
    content: bytes | None, intent: Intent, dialect: Dialect | None = None, manager_ports: Collection[int] = ()
) -> Edit:
    """The edit for the intent. None is a missing file, which stays missing when it would say nothing new."""
    dialect = dialect or Dialect()
    before = read(content, dialect)
    edit = Edit.none(content, before)
    base = _readable_base(before, edit, intent)
    _require_dialect_fits(base, intent)

    present = base.partitions
    planned = plan_partitions(present, intent, manager_ports, dialect.fragment)
    if planned == present and (base is before or content is None):
        return edit
    if before.is_open and not dialect.fragment:
        with located("the default partition"):
            require_manager_membership(planned[DEFAULT_PKEY], manager_ports)
        if present == {DEFAULT_PKEY: OPEN_DEFAULT} and lets_hosts_talk(planned[DEFAULT_PKEY]):
            edit.warnings.append(
                "The default partition is as it was without a file: every port is a full member, so tenants are "
                "not isolated. To isolate them, give 0x7fff the members {limited: [ALL], full: [SELF]}."
            )

    rules = edit.rules_before if base is before else base.model_rules()
    for keeps_order in (False, True):
        if keeps_order:  # The first try has changed the parsed file.
            again = read(content, dialect)
            base = _readable_base(again, Edit.none(content, again), intent)
        edit.content, edit.after = _proved(_rewritten(base, planned, keeps_order), planned, dialect)
        bystander = changed_bystander(rules, edit.after.model_rules(), present, planned)
        if not bystander:
            return edit
    raise FabricError(
        f"this edit would also change the table of a port that it does not name: {bystander}. Nothing was "
        "written. Several mentions or claims on index 0 cover that port, and their order decides. Remove those that "
        "are not meant."
    )


def _readable_base(before: PartitionsConf, edit: Edit, intent: Intent) -> PartitionsConf:
    """The configuration to edit: the file as it is, a mended one, or a new one."""
    dialect = before.dialect
    text = (edit.content or b"").decode("latin-1")
    if not before.is_open and not before.parsed.hazards:
        return before

    text, causes = without_editor_marks(text) if before.error else (text, [])
    plain = interpret(parse(text), dialect)
    if plain.error and plain.error != NO_RULES:
        problem = f"line {plain.error.line}: {plain.error.cause}"
        if not intent.is_whole_truth:
            raise FabricError(
                f"{problem} While that stands, {RUNS_OPEN}. Nothing was written. Mend the line, or replace the "
                "file by listing every partition with exclusive: true and managed_pkeys: all.",
                line=plain.error.line,
            )
        edit.warnings.append(f"Replaced a file that OpenSM rejected, so the fabric had been running open: {problem}")
        edit.discards_content, text = True, ""
    elif before.exists:
        causes += [f"{cause} (line {line})" for line, cause in plain.parsed.hazards[:3]]
        if plain.error == NO_RULES:
            causes.append("no rule at all")
        effect = (
            "OpenSM rejected it, so the fabric had been running open"
            if before.error
            else "OpenSM could reject or misread it at any sweep"
        )
        edit.warnings.append(f"Mended a file with {' and '.join(causes)}. {effect}.")
        text = without_hazards(text)

    if not dialect.fragment and (edit.discards_content or not plain.rules):
        if text and not text.endswith("\n"):
            text += "\n"
        text += _RULE_WITHOUT_A_FILE
    return interpret(parse(text), dialect)


def _require_dialect_fits(base: PartitionsConf, intent: Intent) -> None:
    if base.dialect.fragment:
        for rule in base.rules:
            if has_generated_key(rule.text):
                raise FabricError(
                    f"line {rule.text.line}: {label_of(rule)} has no key, and a fragment does not show which one "
                    "OpenSM gave it. Write the key after its name."
                )
    for request in intent.requests:
        for settings in (request.settings, *(request.groups or {}).values()):
            if settings.get("rate", 0) > base.dialect.highest_rate:
                highest = RATE_GBPS[base.dialect.highest_rate]
                raise FabricError(f"the installed OpenSM knows rates up to {highest} Gb/s, and would create no group.")
        if ALL_VCAS in (request.members or ()) and ALL_VCAS not in base.dialect.extra_keywords:
            raise FabricError(f"only NVIDIA's OpenSM knows {ALL_VCAS}, and the installed one would reject the file.")


def lets_hosts_talk(default: Partition) -> bool:
    return default.members.get(ALL_CAS, default.members[ALL]) != LIMITED


def _rewritten(base: PartitionsConf, planned: Mapping[int, Partition], keeps_order: bool) -> str:
    document, present = base.parsed.document, base.partitions
    keys = {rule.text: rule.pkey for rule in base.rules}
    sides = {pkey: (present.get(pkey), planned.get(pkey)) for pkey in {**planned, **present}}
    changed = [pkey for pkey, (old, new) in sides.items() if old is not new and old != new]
    if not base.dialect.fragment and planned.keys().isdisjoint(base.rules_by_key) and DEFAULT_PKEY not in changed:
        changed.insert(0, DEFAULT_PKEY)  # A file without a rule would open the fabric.

    rules = {pkey: list(base.rules_by_key.get(pkey, ())) for pkey in changed}
    comments = LiftedComments(rules)
    edited = {pkey: rules[pkey] for pkey in changed if pkey in planned}
    for pkey, own in edited.items():
        _rewrite_partition(Draft(document, own, planned[pkey], base.dialect), present.get(pkey), keeps_order)
    comments.put_back(edited, present)
    for pkey in changed:
        if pkey not in planned:
            for rule in rules[pkey]:
                document.delete(rule.text)

    _keep_generated_keys(document, keys, [*present.values(), *planned.values()])
    return document.render()


def _keep_generated_keys(document: Document, keys: Mapping[RuleText, int], partitions: Iterable[Partition]) -> None:
    """Write out each generated key that would otherwise move, at the next sweep or at the next start."""
    if not any(has_generated_key(text) for text in document.rules):
        return
    # A running OpenSM looks a keyless rule up by name among the partitions that it has, and else makes a new key.
    keys_by_name: dict[str, set[int]] = {"Default": {DEFAULT_PKEY}}
    for partition in partitions:
        keys_by_name.setdefault(partition.name.encode()[:NAME_BYTES_KEPT].decode("latin-1"), set()).add(partition.pkey)
    for text, pkey in keys.items():
        if has_generated_key(text) and keys_by_name.get(name_and_key(text)[0]) != {pkey}:
            pin_key(text, pkey)
    while moved := [
        text for text, key in zip(document.rules, assign_keys(document.rules)) if keys.get(text, key) != key
    ]:
        for text in moved:
            pin_key(text, keys[text])


def _rewrite_partition(draft: Draft, present: Partition | None, keeps_order: bool) -> None:
    wanted = draft.wanted
    if not draft.rules:
        present = None
        draft.add_rule(index0=wanted.index0 is True)
    for rule in draft.rules:
        if has_generated_key(rule.text):
            pin_key(rule.text, rule.pkey)
        if present and present.name != wanted.name:
            rule.text.header[0].text = f"{draft.written_name}={name_and_key(rule.text)[1]}"
    if present is None or (present.members, present.index0) != (wanted.members, wanted.index0):
        if keeps_order and present and present.members and wanted.members:
            set_members_in_order(draft, present.grants())
        else:
            set_members(draft, move_flags=present is None or present.index0 != wanted.index0)
    set_settings(draft)


def _proved(text: str, planned: Mapping[int, Partition], dialect: Dialect) -> tuple[bytes, PartitionsConf]:
    """The new file, and how OpenSM will read it, which must be as planned. An edit may have made a line too long."""
    conf = read(text.encode("latin-1"), dialect)
    if conf.parsed.hazards:
        text = without_hazards(text)
        conf = read(text.encode("latin-1"), dialect)
    if conf.parsed.hazards and (overlong := overlong_lines(text)):
        line = text.split("\n")[overlong[0] - 1]
        raise FabricError(
            f"OpenSM cuts {OVERLONG_LINE}, and {quoted(line.strip())} cannot be split: all up to a rule's colon must "
            "be on one line, and so must each member or group. Nothing was written. Shorten it by hand."
        )
    if conf.error and conf.error.cause.endswith(NO_GID):
        raise FabricError(
            f"{conf.error.cause} OpenSM skips that group now, but this edit would end a rule with it, and OpenSM "
            "would then reject the file. Nothing was written. Mend the group, or delete it."
        )
    if conf.error or conf.partitions != planned:
        wrong = [
            format_pkey(key) for key in {**planned, **conf.partitions} if planned.get(key) != conf.partitions.get(key)
        ]
        cause = f"line {conf.error.line}: {conf.error.cause}" if conf.error else f"{', '.join(wrong)} differs."
        raise FabricError(
            f"OpenSM would not read the edited file as asked, so nothing was written: {cause} "
            "Simplify those rules by hand, and please report this."
        )
    return text.encode("latin-1"), conf
