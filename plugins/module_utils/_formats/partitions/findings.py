"""What OpenSM accepts in partitions.conf but reads differently from how it looks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..._model.errors import did_you_mean
from ..._model.findings import Finding
from ..._model.members import BOTH, Member, format_member, manager_is_full_member
from ..._model.multicast import scope_of, why_group_is_skipped
from ..._model.values import DEFAULT_PKEY, MTU_BYTES, RATE_GBPS, format_pkey
from ..c_numbers import leading_number, whole_number
from .mending import without_editor_marks
from .reading import RUNS_OPEN, PartitionsConf, deciding_rule, interpret, label_of
from .rules import (
    DEFMEMBER,
    INDEX0,
    IPOIB,
    SETTING_FLAGS,
    RuleMeaning,
    flag_name,
    has_generated_key,
    membership_named,
    name_and_key,
    setting_value,
)
from .syntax import HAZARD_MENDS, Problem, parse, quoted
from .tree import split_pair

_CODES: dict[str, tuple[Mapping[int, float], str]] = {"mtu": (MTU_BYTES, "bytes"), "rate": (RATE_GBPS, "Gb/s")}


def rejection(conf: PartitionsConf, content: bytes) -> Finding | None:
    if not (problem := why_rejected(conf, content, " Any run of ib_partition mends that.")):
        return None
    return Finding("rejected-file", f"{problem.cause} While that stands, {RUNS_OPEN}.", problem.line, "error")


def why_rejected(conf: PartitionsConf, content: bytes, if_mendable: str = "") -> Problem | None:
    """Why OpenSM rejects the file, by the cause that a person would mend rather than by where OpenSM trips."""
    if not conf.error:
        return None
    text, marks = without_editor_marks(content.decode("latin-1"))
    plain = interpret(parse(text), conf.dialect)
    if not plain.error and (marks or plain.parsed.hazards):
        line, hazard = (conf.error.line, " and ".join(marks)) if marks else plain.parsed.hazards[0]
        return Problem(line, f"OpenSM cannot read {hazard}.{if_mendable}")
    return plain.error or conf.error


def misreadings(
    conf: PartitionsConf, manager_ports: Sequence[int] = (), allow_both_pkeys: bool = True, qos: bool = True
) -> list[Finding]:
    if conf.is_open:
        return []
    findings = [
        Finding("fragile-syntax", f"OpenSM reads {cause} correctly only by luck. {HAZARD_MENDS[cause]}", line)
        for line, cause in conf.parsed.hazards
    ]
    for rule in conf.rules:
        findings += _key_findings(rule)
        for token in rule.text.header[1:]:
            findings += _flag_findings([split_pair(token.text)], token.line)
        findings += _member_findings(rule, conf.partitions[rule.pkey].members, allow_both_pkeys)
        if not rule.text.uncut:
            findings += _group_findings(rule)
        if rule.settings.sl and not qos:
            findings.append(Finding("sl-without-qos", "sl has no effect while the option qos is off.", rule.text.line))
    for rules in conf.rules_by_key.values():
        if len(rules) > 1:
            findings += _disagreements(rules)
    findings += _index0_conflicts(conf)
    default = conf.partitions.get(DEFAULT_PKEY)
    if default and not conf.dialect.fragment and not manager_is_full_member(default.members, manager_ports):
        message = "nothing makes sure that the subnet manager is a full member of 0x7fff. Add SELF=full at its end."
        findings.append(Finding("manager-not-full", message, conf.rules_by_key[DEFAULT_PKEY][-1].text.line))
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.line or 0)


def _key_findings(rule: RuleMeaning) -> Iterator[Finding]:
    key, actual = name_and_key(rule.text)[1] or "", format_pkey(rule.pkey)
    if key == actual:
        return
    if has_generated_key(rule.text):
        if rule.pkey != DEFAULT_PKEY:
            message = f"{label_of(rule)} has no key. It gets {actual} at a start, but that depends on the other rules."
            yield Finding("generated-key", f"{message} Write the key after its name.", rule.text.line)
    elif leading_number(key)[0] > 0xFFFF or (not key.lower().startswith("0x") and len(key) > 1):
        yield Finding("misread-key", f"OpenSM reads the key {quoted(key)} as {actual}. Write it so.", rule.text.line)


def _flag_findings(flags: Iterable[tuple[str, str | None]], line: int, of_group: bool = False) -> Iterator[Finding]:
    for word, value in flags:
        name, text = flag_name(word), quoted(word if value is None else f"{word}={value}")
        number = whole_number(value or "")
        if not word and value is None:
            continue
        if name is None or (of_group and name not in SETTING_FLAGS):
            hint = "" if of_group else did_you_mean(word, [*SETTING_FLAGS, IPOIB, DEFMEMBER, INDEX0])
            yield Finding("unknown-flag", f"OpenSM ignores the flag {text}.{hint}", line)
        elif name in _CODES and number not in _CODES[name][0]:
            yield Finding("bad-group-code", f"{text} {_why_no_code(name, value)}", line)
        elif name in (IPOIB, INDEX0) and value is not None:
            yield Finding("misread-flag", f"{text} turns {name} on, whatever its value.", line)
        elif name == DEFMEMBER and (value is None or not membership_named(value)):
            yield Finding("misread-flag", f"OpenSM ignores {text}. Write full, limited or both, in lower case.", line)
        elif name in SETTING_FLAGS and (number is None or setting_value(SETTING_FLAGS[name], value or "") != number):
            yield Finding("misread-flag", f"{text} is not a number that {name} can have.", line)


def _why_no_code(name: str, value: str | None) -> str:
    codes, unit = _CODES[name]
    meant = [code for code, size in codes.items() if str(size) == value]
    hint = f"For {value} {unit}, write {name}={meant[0]}." if meant else f"Codes run from {min(codes)} to {max(codes)}."
    return f"is not one of OpenSM's codes, so the multicast group is missing or wrong. {hint}"


def _member_findings(rule: RuleMeaning, in_force: Mapping[Member, str], allow_both_pkeys: bool) -> Iterator[Finding]:
    if rule.uncut and all(in_force.get(member) == grant.membership != BOTH for member, grant in rule.uncut):
        return
    for member, grant, token in rule.mentions:
        word, value = split_pair(token.text)
        if value is not None and not (value and membership_named(value)):
            message = f"{quoted(token.text)} makes a {grant.membership} member. Write full, limited or both."
            yield Finding("misread-member", message, token.line)
        if word != member and not word.startswith(("0x", "0X")):
            yield Finding("misread-member", f"OpenSM reads {quoted(word)} as {format_member(member)}.", token.line)
        if in_force.get(member) != grant.membership:
            message = f"{format_member(member)} is {grant.membership} here, but a later mention overrides that."
            yield Finding("overridden-member", message, token.line)
        if grant.membership == BOTH and not allow_both_pkeys:
            yield Finding("both-is-full", "both means full, because allow_both_pkeys is off.", rule.text.line)


def _group_findings(rule: RuleMeaning) -> Iterator[Finding]:
    body = rule.text.body
    for token, following in zip(body, [*(token.lead for token in body[1:]), rule.text.tail]):
        if token.is_group:
            mgid, flags = token.group_parts()
            yield from _flag_findings(flags, token.line, of_group=True)
            if mgid is None:
                yield Finding("skipped-group", f"{quoted(token.text)} has no valid multicast GID.", token.line)
            comment = re.match(r"[ \t]*#(.*)", following)
            if comment and not flags and re.search(rf"(^|,)\s*({'|'.join(SETTING_FLAGS)})\s*=", comment[1]):
                message = "OpenSM reads this comment as the group's flags. Put a comma after the GID."
                yield Finding("misread-flag", message, token.line)
    for mgid, settings, token in rule.groups:
        reason = why_group_is_skipped(mgid, settings, rule.pkey, rule.settings)
        if reason:
            yield Finding("skipped-group", f"OpenSM does not create this group: {reason}.", token.line)
        elif scope_of(mgid) not in settings.scope:
            message = (
                f"OpenSM replaces the scope in this GID, {scope_of(mgid)}, with {min(settings.scope)}. Give scope."
            )
            yield Finding("misread-flag", message, token.line)


def _disagreements(rules: Sequence[RuleMeaning]) -> Iterator[Finding]:
    first, deciding = rules[0], deciding_rule(rules)
    key = format_pkey(first.pkey)
    for rule in rules:
        line = rule.text.line
        if label_of(rule) != label_of(first) and name_and_key(rule.text)[0] and first.pkey != DEFAULT_PKEY:
            message = f"{label_of(rule)} and {label_of(first)} (line {first.text.line}) are one partition, {key}."
            yield Finding("merged-partitions", f"{message} Their members can talk. The top bit does not count.", line)
        if rule.settings.sl != deciding.settings.sl:
            yield Finding("conflicting-rules", f"the rules of {key} differ in sl, and paths take the last one's.", line)
        elif rule.ipoib and rule.settings != deciding.settings and rule.settings.scope == deciding.settings.scope:
            message = f"these IPoIB settings have no effect: line {deciding.text.line} creates the group of {key}."
            yield Finding("conflicting-rules", message, line)


def _index0_conflicts(conf: PartitionsConf) -> Iterator[Finding]:
    claims: dict[Member, int] = {}
    for rule in conf.rules:
        if not claims and not rule.index0:
            continue
        for place, (member, grant) in enumerate(rule.grants):
            earlier = claims.get(member)
            if grant.index0:
                claims[member] = rule.pkey
                if earlier not in (None, rule.pkey):
                    keys = f"{format_pkey(rule.pkey)} rather than {format_pkey(earlier or 0)}"
                    message = f"{format_member(member)} gets {keys} at index 0."
                    yield Finding("two-index0-keys", message, rule.mentions[place].token.line)
            elif earlier == rule.pkey:
                del claims[member]
                message = f"this mention of {format_member(member)} has no indx0, which cancels the earlier one."
                yield Finding("overridden-member", message, rule.mentions[place].token.line)
