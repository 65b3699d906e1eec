"""A verdict as its lines, and as the data of verdict.json."""

from __future__ import annotations

from typing import Any

from ....module_utils._model.errors import count_of, first_few
from ..verdict.claims import BROKEN, NOT_PROVED, PROVED, Claim, Excuse, Topic, Verdict
from .outcome import listed

FORMAT_VERSION = 1
_NOUNS = {  # In the order of the verdict's line.
    Topic.TABLES: ("{}", "port"),
    Topic.RULES: ("{}", "rule"),
    Topic.MANAGERS: ("{}", "manager"),
    Topic.OPTIONS: ("the options of {}", "manager"),
    Topic.KEYS: ("the keys of {}", "port"),
    Topic.ROUTES: ("the routes of {}", "host port"),
    Topic.QOS: ("QoS in {}", "reading"),
    Topic.SWITCHES: ("{}", "switch"),
    Topic.CABLING: ("the cabling of {}", "link"),
}


def verdict_data(verdict: Verdict, action: str, summary: str) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "action": action,
        "passed": verdict.passed,
        "summary": summary,
        "master": verdict.master,
        "ports_off": verdict.ports_off,
        "emulated": list(verdict.emulated),
        "claims": [
            {
                "name": claim.topic.value,
                "status": claim.status,
                "count": claim.count,
                "total": claim.total,
                "problems": _problems(claim),
                "accepted": claim.status == NOT_PROVED and not claim.failing,
            }
            for claim in verdict.claims
        ],
    }


def _problems(claim: Claim) -> list[str]:
    problems = []
    for each in (*claim.failing, *claim.accepted):
        text = each.drift.message
        problems.append(f"Not checked: {_name(claim)}, {text}." if each.excuse == Excuse.SKIPPED else text)
    return list(dict.fromkeys(problems))


def verdict_text(verdict: Verdict) -> str:
    claims = sorted(verdict.claims, key=lambda claim: list(_NOUNS).index(claim.topic))
    sentences = []
    for title, status in (("Broken", BROKEN), ("Not proved", NOT_PROVED)):
        if failed := [claim for claim in claims if claim.failing and claim.status == status]:
            sentences.append(f"{title}: {listed([_name(claim) for claim in failed])}.")
    proved = [_counted(claim, verdict) for claim in claims if claim.count and not claim.failing]
    sentences.append(f"{'Verified' if verdict.passed else 'Proved'}: {', '.join(proved) or 'nothing'}.")
    if verdict.ports_off:
        sentences.append(f"Off: {count_of(verdict.ports_off, 'port')}.")

    skipped: dict[str, list[str]] = {}
    unproved: dict[str, list[str]] = {}
    for claim in claims:
        for why, excuse in {each.drift.message: each.excuse for each in claim.accepted}.items():
            by_reason = skipped if excuse == Excuse.SKIPPED else unproved
            by_reason.setdefault(why, []).append(_name(claim))
    if unproved:
        reasons = [f"{listed(names)} ({why.rstrip('.')})" for why, names in unproved.items()]
        sentences.append(f"Not proved, and accepted: {first_few(reasons, 4)}.")
    sentences += [f"Not checked: {listed(names)}, {why}." for why, names in skipped.items()]
    if verdict.emulated:
        sentences.append(f"This rests on an emulator, not on hardware, for {first_few(verdict.emulated)}.")
    return " ".join(sentences)


def _name(claim: Claim) -> str:
    return "QoS" if claim.topic == Topic.QOS else claim.topic.value


def _counted(claim: Claim, verdict: Verdict) -> str:
    phrase, noun = _NOUNS[claim.topic]
    counted = count_of(claim.total, noun)
    if claim.topic == Topic.TABLES or (claim.status != PROVED and claim.count < claim.total):
        counted = f"{claim.count:,} of {counted}"
    if claim.topic == Topic.MANAGERS:
        counted += f" ({verdict.master} is master)"
    return phrase.format(counted)
