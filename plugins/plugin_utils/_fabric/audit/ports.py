"""The checks that rest on the ports."""

from __future__ import annotations

from ....module_utils._contract.audit import CANNOT_ENFORCE, DOES_NOT_ENFORCE, ENFORCES, GuardedPort
from ....module_utils._model.errors import count_of
from ....module_utils._model.security_profile import LEVEL, PROTECTING_LEVEL
from ....module_utils._model.values import guid_and_description
from ....module_utils._model.weak_options import SHORTEST_LEASE, lapses_soon
from .evidence import EXPOSED, GOOD, NOT_OFFERED, PROFILE_MEND, UNKNOWN, Check, Evidence, Fact

_FULL_COUNTER = 0xFFFF
_NO_KEYS = Fact(UNKNOWN, "No port has a secret M_Key yet.")


def m_key(evidence: Evidence) -> Check:
    ports, keyed = evidence.reading.ports, _keyed(evidence)
    facts = [
        *evidence.about(EXPOSED, [port for port in ports if not port.has_secret_key], "Without a secret M_Key"),
        *evidence.about(EXPOSED, [port for port in keyed if port.level == 0], "At level 0, so giving the key away"),
        *evidence.about(EXPOSED, [port for port in keyed if port.level == 1], "At level 1, so readable by any host"),
        *evidence.weak(["m_key", LEVEL]),
        *evidence.port_gaps(),
        *_good(len(list(filter(_is_protected, ports))), len(ports), "a secret M_Key at level 2 or 3"),
    ]
    return Check.of("m_key", "M_Keys and their levels", facts, PROFILE_MEND)


def leases(evidence: Evidence) -> Check:
    keyed = _keyed(evidence)
    short = [port for port in keyed if lapses_soon(port.lease)]
    shortest = min((port.lease for port in short), default=0)
    facts = [
        *evidence.about(EXPOSED, short, f"Open after {shortest} s without a manager, once a wrong key has come"),
        *evidence.weak(["m_key_lease_period"]),
        *evidence.port_gaps(),
        *([_NO_KEYS] if evidence.reader and not keyed else []),
        *_good(len(keyed) - len(short), len(keyed), f"a lease of at least {SHORTEST_LEASE} s, or one without end"),
    ]
    mend = f"Leave m_key_lease_period to the profile tenants, or make it {SHORTEST_LEASE} or more, and run apply."
    return Check.of("leases", "M_Key leases", facts, mend)


def enforcement(evidence: Evidence) -> Check:
    ports = evidence.tenant_ports

    def where(state: str | None) -> list[GuardedPort]:
        return [port for port in ports if port.enforcement == state]

    facts = [
        *evidence.about(EXPOSED, where(DOES_NOT_ENFORCE), "Behind a switch port that does not check P_Keys both ways"),
        *evidence.weak(["part_enforce", "no_partition_enforcement"]),
        *evidence.about(NOT_OFFERED, where(CANNOT_ENFORCE), "Cabled to something that cannot check P_Keys"),
        *evidence.about(UNKNOWN, where(None), "Behind a switch port that has not answered"),
        *evidence.port_gaps(with_silent=not evidence.reading.silent_are_enforced),
        *_good(len(where(ENFORCES)), len(ports), "a switch port that checks P_Keys both ways"),
    ]
    mend = (
        "Let part_enforce be both, as the profile tenants does, and run apply. Keep each host in fewer partitions "
        "than its switch port has slots."
    )
    return Check.of("enforcement", "Partition enforcement", facts, mend)


def default_partition(evidence: Evidence) -> Check:
    ports = [port for port in evidence.tenant_ports if port.guid not in evidence.managers_host_ports]
    full = [port for port in ports if port.is_full_default_member]
    perhaps_listed = _perhaps_listed(evidence)
    doubtful = [port for port in full if port.guid in perhaps_listed]
    facts = [
        *evidence.about(EXPOSED, [port for port in full if port not in doubtful], "Full members, open to all hosts"),
        *evidence.about(UNKNOWN, doubtful, f"Full members that may be {' or '.join(evidence.unplaced_managers)}"),
        *evidence.about(UNKNOWN, [port for port in ports if port.is_full_default_member is None], "No table from"),
        *evidence.port_gaps(),
    ]
    if evidence.reader and not facts:
        facts.append(Fact(GOOD, f"No full member among {count_of(len(ports), 'port')} of tenants' hosts."))
    mend = (
        "Give the partition 0x7fff the members `limited: [ALL]` and `full: [SELF]`, and run apply. Put servers that "
        "all tenants need in a partition of their own."
    )
    return Check.of("default_partition", "Full members of the default partition", facts, mend)


def unlisted_managers(evidence: Evidence) -> Check:
    listed = {port: name for name in evidence.managers for port in evidence.ports_of(name)}
    facts = evidence.port_gaps()
    for seen in evidence.reading.managers:
        where = f"The manager on {guid_and_description(seen.port, seen.description)}"
        name = listed.get(seen.port)
        if name and name in evidence.daemons and not evidence.daemons[name].is_running:
            facts.append(Fact(UNKNOWN, f"{where} is not the OpenSM that the inventory describes for {name}."))
        elif name:
            facts.append(Fact(GOOD, f"{name} is {seen.state}."))
        elif seen.port in _perhaps_listed(evidence):
            facts.append(Fact(UNKNOWN, f"{where} may be {' or '.join(evidence.unplaced_managers)}."))
        else:
            facts.append(Fact(EXPOSED, f"{where} is {seen.state}, and is not in the inventory."))
    if evidence.reader and not evidence.reading.managers:
        facts.append(Fact(UNKNOWN, "No subnet manager runs."))
    mend = "Stop that manager, or quarantine its host. If it is yours, list it, with its port in opensm_port_guid."
    return Check.of("unlisted_managers", "Managers that the inventory lacks", facts, mend)


def key_violations(evidence: Evidence) -> Check:
    """A count says that wrong keys were refused at some time. Only one that has risen says that it goes on."""
    keyed, earlier = _keyed(evidence), evidence.earlier_violations
    counting = [port for port in keyed if port.m_key_violations]
    risen = [port for port in counting if earlier is not None and port.m_key_violations != earlier.get(port.guid)]
    full = [port for port in counting if port.m_key_violations == _FULL_COUNTER]
    facts = [
        *evidence.about(EXPOSED, risen, "Sent a wrong M_Key since the last audit"),
        *evidence.about(UNKNOWN, counting if earlier is None else (), "Sent a wrong M_Key at some time"),
        *evidence.about(UNKNOWN, full, "With a counter that is full, and cannot rise"),
        *evidence.port_gaps(),
        *([_NO_KEYS] if evidence.reader and not keyed else []),
    ]
    if keyed and not facts:
        since = "since the last audit" if counting else "at all"
        facts.append(Fact(GOOD, f"None of {count_of(len(keyed), 'port')} has counted a wrong M_Key {since}."))
    if dropping := [port for port in evidence.reading.ports if port.p_key_violations]:
        facts += evidence.about(GOOD, dropping, "Having dropped packets with a wrong P_Key, as they should")
    mend = (
        "The packets were refused. Look for trap 256 in the master's log, which names the sender, and give that tool "
        "the key or quarantine its host. The next audit passes if the counts stand still."
    )
    return Check.of("key_violations", "Key violations", facts, mend)


def violations_to_remember(evidence: Evidence) -> dict[int, int] | None:
    """The counts for the next audit. None on a fabric without protection, as turning it on may itself count some."""
    ports = evidence.reading.ports
    if not any(map(_is_protected, ports)):
        return None if ports or evidence.earlier_violations is None else dict(evidence.earlier_violations)
    counts = {**(evidence.earlier_violations or {}), **{port.guid: port.m_key_violations for port in ports}}
    return {port: count for port, count in sorted(counts.items()) if count}


def _keyed(evidence: Evidence) -> list[GuardedPort]:
    return [port for port in evidence.reading.ports if port.has_secret_key]


def _is_protected(port: GuardedPort) -> bool:
    return port.has_secret_key and port.level >= PROTECTING_LEVEL


def _perhaps_listed(evidence: Evidence) -> set[int]:
    """The ports of unlisted managers, if the inventory has as many whose ports nobody knows."""
    listed = {port for name in evidence.managers for port in evidence.ports_of(name)}
    others = {seen.port for seen in evidence.reading.managers} - listed
    return others if len(others) <= len(evidence.unplaced_managers) else set()


def _good(count: int, total: int, what: str) -> list[Fact]:
    return [Fact(GOOD, f"{count:,} of {count_of(total, 'port')} with {what}.")] if count else []
