"""The checks that rest on the managers' daemons and files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._model.errors import first_few
from ....module_utils._model.security_profile import ALLOWED_MANAGERS, PER_PORT, Protection
from .evidence import EXPOSED, GOOD, NOT_OFFERED, PROFILE_MEND, UNKNOWN, Check, Evidence, Fact

_KEY_TITLES = {"sm_key": "The managers' key", "sa_key": "The SA's key"}


def secret_key(evidence: Evidence, key: str) -> Check:
    facts = [*evidence.weak([key]), *_sound_daemons(evidence, [key], f"{key} is secret")]
    return Check.of(key, _KEY_TITLES[key], facts, f"Put a random {key} in fabric_opensm, from Vault, and run apply.")


def further_protection(evidence: Evidence, protection: Protection) -> Check:
    """The check of a protection that only some builds have. Its id is the option that turns it on."""
    switch, options = next(iter(protection.options)), list(protection.options)
    lacking = [name for name, daemon in evidence.daemons.items() if switch not in daemon.offered]
    facts = [*evidence.weak(options), *_sound_daemons(evidence, options, f"{switch} is in force", lacking)]
    if lacking:
        facts.append(Fact(NOT_OFFERED, f"The build on {first_few(lacking)} lacks {switch}, so {protection.exposure}."))
    elif switch == PER_PORT and evidence.daemons:
        sharing = [port for port in evidence.reading.ports if port.shares_key]
        facts += [*evidence.about(EXPOSED, sharing, "Without an M_Key of their own"), *evidence.port_gaps()]
    if switch == ALLOWED_MANAGERS:
        facts += _allowed_strangers(evidence)
    is_mendable = not lacking or any(fact.status == EXPOSED for fact in facts)
    mend = PROFILE_MEND if is_mendable else "It takes NVIDIA's OpenSM, on which the profile tenants sets it."
    return Check.of(switch, protection.title[0].upper() + protection.title[1:], facts, mend)


def key_files(evidence: Evidence) -> Check:
    facts = []
    for name in evidence.managers:
        found = evidence.hosts[name].open_keys if name in evidence.hosts else None
        if found is None:
            facts.append(Fact(UNKNOWN, f"{name}: {evidence.why_unread(name, 'open_keys')}"))
        elif found:
            facts.append(Fact(EXPOSED, f"On {name}, other users can read what can hold a key: {first_few(found)}."))
        elif name not in evidence.daemons or not evidence.daemons[name].is_running:
            facts.append(Fact(UNKNOWN, f"{name}: only a running OpenSM shows where its cache and log are."))
        else:
            facts.append(Fact(GOOD, f"On {name}, the options, their copies, the cache and the log are closed."))
    mend = (
        "apply with the profile tenants closes OpenSM's own files. Close others with `chmod o-r`, and move a key from "
        "the command line to fabric_opensm. Change the keys if someone may have read them."
    )
    return Check.of("key_files", "Files and logs that show a key", facts, mend)


def overrides(evidence: Evidence) -> Check:
    """The only check that is about git. A value that protects as well as the profile's is listed, and is good."""
    facts = [
        Fact(UNKNOWN, f"{name}: {evidence.why_unread(name, 'daemon')}")
        for name in evidence.managers
        if name not in evidence.daemons
    ]
    for name, daemon in evidence.daemons.items():
        for option, value, hardened, is_weaker in daemon.overrides:
            text = f"For {name}, git sets {option} to {value}, where the profile has {hardened}."
            facts.append(Fact(EXPOSED if is_weaker else GOOD, text))
        if not daemon.overrides:
            facts.append(Fact(GOOD, f"For {name}, git overrides none of the profile's options."))
    mend = "Take the option out of fabric_opensm or opensm_options, and run apply with the profile tenants."
    return Check.of("overrides", "Options that override the profile", facts, mend)


def _sound_daemons(
    evidence: Evidence, options: Sequence[str], words: str, passed_over: Sequence[str] = ()
) -> Iterator[Fact]:
    """For each manager in which none of these options is weak: that it is good, or why that is not known."""
    for name in evidence.managers:
        if not (daemon := evidence.daemons.get(name)):
            yield Fact(UNKNOWN, f"{name}: {evidence.why_unread(name, 'daemon')}")
        elif name not in passed_over and daemon.weak.keys().isdisjoint(options):
            yield Fact(UNKNOWN, f"{name}: {daemon.doubt}") if daemon.doubt else Fact(GOOD, f"On {name}, {words}.")


def _allowed_strangers(evidence: Evidence) -> Iterator[Fact]:
    for name, daemon in evidence.daemons.items():
        strangers = set(daemon.allowed_managers) - evidence.managers_host_ports
        if strangers and ALLOWED_MANAGERS in daemon.offered:
            text = f"{name} allows managers on ports that are no manager's: {evidence.names.name(strangers)}."
            yield Fact(UNKNOWN if evidence.unplaced_managers else EXPOSED, text)
