"""What must hold after a run. Each function returns its objections, as sentences."""

from support.histories.tables import HOSTS, LEAF_OF, differing

_MASS_CHANGE_PERCENT = 25


def against_sweep(reading):
    """Where the ports differ from their master's file just after a sweep, which would discredit the judge."""
    return [
        f"{port} has {table}, which no master's file explains"
        for port, table in reading.tables.items()
        if reading.masters and all(master.tables[port] != table for master in reading.masters)
    ]


def against_fabric(git, reading, killed=None):
    """Where the fabric is not as git wants it, now or after any manager has taken over.

    The manager that the judge has `killed` is left out: without its flags, it seems to have another file.
    """
    states = [daemon.state for daemon in reading.daemons]
    if sorted(map(str, states)) not in (["master", "standby"], ["master", "stopped"]):
        return [f"the managers are {states}"]
    found = git.wrong_tables(reading.tables, reading.masters[0].host) + git.breaches(reading.tables)
    if _unseen_hosts(git, reading) and not git.waives_missing_switch:
        found.append(f"the master cannot see the switch of {_unseen_hosts(git, reading)}")
    for daemon in [each for each in reading.daemons if each.host != killed]:
        tables = {port: table for port, table in daemon.tables.items() if port in git.known or port in reading.tables}
        faults = git.wrong_tables(tables, daemon.host) + git.breaches(tables)
        found += [f"by {daemon.path}, {fault}" for fault in faults]
        found += [
            f"{daemon.host} has {option} {source[option]} {where}, and git wants {value}"
            for where, source in (("in its file", daemon.written), ("on its command line", daemon.flags))
            for option, value in git.options.items()
            if option in source and source[option] != str(value)
        ]
    return found


def against_deaths(before, after):
    """The managers that died under a run that exited 0."""
    return [
        f"the manager on {now.host} died during the run"
        for was, now in zip(before.daemons, after.daemons)
        if was.pid and not now.pid
    ]


def against_verdict(run, before, after):
    """Where the verdict of a run that exited 0 says more than is true, or less without a cause."""
    if not run.verdict or not run.verdict["passed"]:
        return [f"it exited 0 with the verdict {run.verdict}"]
    claims = {claim["name"]: claim for claim in run.verdict["claims"]}
    owed = {"managers", "options", "tables", "routes", *(["rules"] if run.git.rules else [])}
    found = [f"the verdict says nothing of {name}" for name in sorted(owed - claims.keys())]
    if run.verdict["master"] != f"lab-sm{after.daemons.index(after.masters[0]) + 1}":
        found.append(f"the verdict's master is {run.verdict['master']}, and not the one on {after.masters[0].host}")
    untrue, excused = _untrue_claims(run.git, after), _excused_claims(run, before, after)
    totals = {"tables": len(after.tables), "rules": len(run.git.rules), "managers": len(after.daemons)}
    for name, claim in claims.items():
        if claim["status"] != "proved":
            if claim["status"] != "not_proved" or not claim["accepted"] or name not in excused:
                found.append(f"it exited 0 with no excuse for {claim}")
        elif name in untrue:
            found.append(f"{name} is called proved, but {untrue[name]}")
        elif not claim["count"] == claim["total"] == totals.get(name, claim["total"]):
            found.append(f"{claim} does not count {totals.get(name, 'all')}")
    return found


def against_changes(runs, before, after, was_disturbed=False):
    """Where more changed than these runs' plans counted. A daemon's death is a disturbance: it brings a sweep."""
    changed = differing(before.tables, after.tables)
    if was_disturbed or [each.host for each in before.masters] != [each.host for each in after.masters]:
        for earlier, daemon in zip(before.daemons, after.daemons):
            if daemon.state == "master":
                changed -= differing(before.tables, earlier.tables)
    writers = [run for run in runs if run.went_ahead]
    counted = sum(run.counted for run in writers)
    found = []
    if len(changed) > counted:
        found.append(f"the tables of {sorted(changed)} changed, and the plan counted {counted}")
    for was, now in zip(before.daemons, after.daemons):
        if not writers and not was_disturbed and (was.written, was.partitions) != (now.written, now.partitions):
            found.append(f"a run that may not write changed the files on {now.host}")
    if len(writers) == 1 and "mass_change" not in writers[0].consent:
        found += _against_mass_change(writers[0].git, changed, before)
    if not was_disturbed and all("restart" not in run.consent for run in writers) and _pids(before) != _pids(after):
        found.append(f"without consent to a restart, the daemons {_pids(before)} became {_pids(after)}")
    return found


def _against_mass_change(git, changed, before):
    """Ports that any sweep would have changed need no consent, and neither do quarantined ones."""
    moved = changed.difference(git.quarantine, *(differing(before.tables, each.tables) for each in before.masters))
    total = len(git.known.union(name for name in HOSTS if name in before.tables))
    if 100 * len(moved) > _MASS_CHANGE_PERCENT * total:
        return [f"the tables of {sorted(moved)} changed, out of {total}, without consent to a mass change"]
    return []


def _untrue_claims(git, reading):
    """Why a claim cannot be proved although the fabric may pass, by its name."""
    untrue = {}
    for daemon in reading.daemons:
        if not daemon.pid:
            untrue["managers"] = f"the one on {daemon.host} is stopped"
        for option, value in git.options.items():
            if daemon.in_force(option) != str(value):
                untrue["options"] = f"{daemon.host} runs with {option} {daemon.in_force(option)}"
    return untrue


def _excused_claims(run, before, after):
    """The names of the claims that this run may leave unproved."""
    excused = set()
    if run.git.waives_missing_switch and _unseen_hosts(run.git, after):
        excused |= {"tables", "rules", "routes"}
    if run.action != "apply":
        return excused
    if None in _pids(before) and None in _pids(after):
        excused.add("managers")
    is_pending = all(any(daemon.awaits_restart for daemon in reading.daemons) for reading in (before, after))
    if is_pending and "restart" not in run.consent:
        excused.add("options")
    if _pids(before) == _pids(after):
        excused.add("routes")
    return excused


def _unseen_hosts(git, reading):
    return sorted(name for name in git.known if LEAF_OF[name] not in reading.tables)


def _pids(reading):
    return [daemon.pid for daemon in reading.daemons]
