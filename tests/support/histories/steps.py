"""What can happen to a site. A step that cannot happen now returns False, before it changes anything."""

import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

from support.histories.checkout import BLUE, GREEN, SCHEDULERS_KEY, STORAGE
from support.histories.daemons import PATH_OPTION, read_daemon
from support.histories.partitions_file import without_key
from support.histories.runs import kill_run, writes_held
from support.histories.tables import DEFAULT_KEY, FULL, HOSTS, LEAVES, MANAGER_HOSTS, TENANT_HOSTS, Table, guid_of
from support.labs import wait_until

_ALL_CONSENT = ["mass_change", "restart"]
_RESTART_OPTIONS = {"routing_engine": ["minhop", "dnup"], "transaction_retries": [4, 5]}


# Edits in git


def move_hosts(trial):
    _move_hosts(trial, trial.git)


def _move_hosts(trial, git):
    """Blue always changes, and neither tenant is left empty."""
    earlier = set(git.blue)
    while git.blue == earlier:
        name = trial.random.choice(_hosts_to_name(trial))
        blue, green = git.blue ^ {name}, git.green - {name}
        if name in git.blue and trial.random.random() < 0.7:
            green.add(name)
        if blue and green:
            git.blue, git.green = blue, green
    trial.note(f"blue is {sorted(git.blue)}, and green {sorted(git.green)}")


def _hosts_to_name(trial):
    """Naming a host that is neither in the topology nor cabled would only get every run refused."""
    return [name for name in TENANT_HOSTS if name in trial.git.known or name not in trial.room.cut_hosts]


def edit_keywords(trial):
    git = trial.git
    git.green_is_the_rest = trial.random.random() < 0.5
    git.without_storage = set(trial.random.sample(TENANT_HOSTS, trial.random.randint(0, 2)))
    trial.note(f"green is the rest: {git.green_is_the_rest}. Storage is for all but {sorted(git.without_storage)}")


def edit_rules(trial):
    trial.git.wanted_rules = {name for name in ("alone", "apart") if trial.random.random() < 0.75}
    trial.note(f"the rules are {list(trial.git.rules)}")


def edit_bridge(trial):
    trial.git.bridge = set() if trial.git.bridge else set(trial.random.sample(TENANT_HOSTS, 2))
    trial.note(f"the bridge joins {sorted(trial.git.bridge)}")


def edit_quarantine(trial):
    trial.git.quarantine = set() if trial.git.quarantine else {trial.random.choice(_hosts_to_name(trial))}
    trial.note(f"the quarantine holds {sorted(trial.git.quarantine)}")


def edit_options(trial):
    _change_option(trial, {**_RESTART_OPTIONS, "subnet_timeout": [16, 17, 18]})


def _change_option(trial, choices):
    option = trial.random.choice(list(choices))
    value = trial.random.choice([each for each in choices[option] if each != trial.git.options.get(option)])
    trial.git.options[option] = value
    trial.note(f"git wants {option} {value}")
    return {option: value}


def lose_hosts_from_topology(trial):
    """They stay members, by GUID."""
    trial.git.known -= set(trial.random.sample(sorted(set(TENANT_HOSTS) - trial.room.cut_hosts), 2))
    trial.note(f"the topology has {sorted(trial.git.known)}")


def check_out_last_week(trial):
    """Some members are in neither the topology nor their partition."""
    git = trial.git
    later = [*sorted(git.blue)[1:], *sorted(git.green)[1:]]
    if not later:
        return False
    lost = set(trial.random.sample(later, trial.random.randint(1, len(later))))
    git.known, git.blue, git.green = git.known - lost, git.blue - lost, git.green - lost
    trial.note(f"git has never heard of {sorted(lost)}")
    return True


def update_topology(trial):
    trial.git.known |= {name for name in HOSTS if name in trial.now.tables}
    trial.note(f"the topology has {sorted(trial.git.known)}")


# Edits by hand


def edit_partitions_by_hand(trial):
    daemon = trial.random.choice(trial.now.daemons)
    text, (one, other) = daemon.partitions or "", map(guid_of, trial.random.sample(TENANT_HOSTS, 2))
    edits = {
        f"{one} joins green": f"{text}green={GREEN:#06x} : {one}=full;\n",
        f"{one} joins blue": f"{text}blue={BLUE:#06x}, indx0 : {one}=full;\n",
        f"{one} and {other} get a managed key": f"{text}test=0x0050 : {one}=full, {other}=limited;\n",
        "the default partition is opened": f"{text}Default={DEFAULT_KEY:#06x} : ALL=full;\n",
        "storage goes": without_key(text, STORAGE),
        "the file goes": None,
    }
    what = trial.random.choice(list(edits))
    _write(daemon.path, edits[what])
    trial.note(f"on {daemon.host} ({daemon.state}), {what}")
    _perhaps_sweep(trial)


def schedule_a_job(trial):
    """The scheduler's key joins two hosts. It likes to give blue a host that git does not know."""
    strangers = [name for name in TENANT_HOSTS if name in trial.now.tables and name not in trial.git.known]
    if strangers:
        hosts = {trial.random.choice(sorted(trial.git.blue)), trial.random.choice(strangers)}
    else:
        hosts = set(trial.random.sample(TENANT_HOSTS, 2))
    rule = f"job={SCHEDULERS_KEY:#06x} : {', '.join(f'{guid_of(name)}=full' for name in sorted(hosts))};\n"
    daemons = trial.random.sample(trial.now.daemons, trial.random.choice([1, 2, 2]))
    for daemon in daemons:
        _write(daemon.path, (without_key(daemon.partitions, SCHEDULERS_KEY) or "") + rule)
    trial.note(f"it joins {sorted(hosts)}, on {[f'{daemon.host} ({daemon.state})' for daemon in daemons]}")
    _perhaps_sweep(trial)


def end_the_job(trial):
    daemons = [daemon for daemon in trial.now.daemons if "job=" in (daemon.partitions or "")]
    for daemon in daemons:
        _write(daemon.path, without_key(daemon.partitions, SCHEDULERS_KEY))
    if daemons:
        _perhaps_sweep(trial)
    return bool(daemons)


def edit_options_by_hand(trial):
    name = trial.random.choice(MANAGER_HOSTS)
    trial.room.write_option(name, "subnet_timeout", 20)
    trial.note(f"on {name}")
    trial.settle()


def leave_a_restart_pending(trial):
    """Git changes, and somebody's own play writes that to the managers."""
    options = _change_option(trial, _RESTART_OPTIONS)
    for manager in trial.lab.managers:
        manager.module("opensm_config", path=manager.options, options=options)
    trial.look()


def _write(path, text):
    if text is None:
        path.unlink(missing_ok=True)
    else:
        path.write_text(text)


def _perhaps_sweep(trial):
    if trial.random.random() < 0.6:
        trial.note("and SIGHUP")
        trial.settle()
    else:
        trial.look()


# Daemons and cables


def start_with_flags(trial):
    daemon = trial.random.choice(trial.now.daemons)
    other = daemon.path.with_name(f"other-{len(trial.record)}.conf")
    flags = trial.random.choice([["-P", str(other)]] * 3 + [["-Z", "off"], ["-R", "dnup"], ["-R", "minhop"]])
    if "-P" in flags and trial.random.random() < 0.8:
        _write(other, daemon.partitions)
    trial.note(f"{daemon.host} ({daemon.state}) gets {flags}")
    trial.room.start(daemon.host, *flags)
    trial.settle()


def start_plainly(trial):
    daemons = [daemon for daemon in trial.now.daemons if daemon.flags or not daemon.pid]
    if not daemons:
        return False
    daemon = trial.random.choice(daemons)
    trial.note(f"{daemon.host} ({daemon.state})")
    trial.room.start(daemon.host)
    trial.settle()
    return True


def kill_a_daemon(trial):
    daemons = [daemon for daemon in trial.now.daemons if daemon.pid]
    if not daemons:
        return False
    daemon = trial.random.choice(daemons)
    trial.note(f"{daemon.host} ({daemon.state})")
    trial.room.kill(daemon.host)
    trial.settle()
    return True


def cut_a_host(trial):
    cabled = sorted(trial.git.known.intersection(TENANT_HOSTS) - trial.room.cut_hosts)
    return len(cabled) > 2 and _toggle_cable(trial, cabled)


def cable_a_host(trial):
    return bool(trial.room.cut_hosts) and _toggle_cable(trial, sorted(trial.room.cut_hosts))


def _toggle_cable(trial, hosts):
    name = trial.random.choice(hosts)
    trial.note(name)
    trial.room.toggle_cable(name)
    trial.settle()
    return True


def cut_off_a_leaf(trial):
    """With a manager on it, there are then two masters."""
    if trial.room.cut_leaf:
        return False
    trial.room.cut_uplinks(trial.random.choice(LEAVES))
    trial.git.waives_missing_switch = trial.random.random() < 0.5
    trial.note(f"{trial.room.cut_leaf}. Git waives it: {trial.git.waives_missing_switch}")
    trial.settle()
    return True


def bring_the_leaf_back(trial):
    if not trial.room.cut_leaf:
        return False
    trial.room.restore_uplinks()
    trial.settle()
    return True


# Runs


def verify(trial):
    trial.play("verify")


def apply(trial):
    trial.play("apply", [word for word in _ALL_CONSENT if trial.random.random() < 0.7])


def apply_without_consent(trial):
    trial.play("apply")


def kill_the_master_before_the_write(trial):
    return _kill_before_the_write(trial, "master")


def kill_the_standby_before_the_write(trial):
    return _kill_before_the_write(trial, "standby")


def _kill_before_the_write(trial, state):
    victims = [daemon.host for daemon in trial.now.daemons if daemon.state == state]
    if not victims:
        return False
    move_hosts(trial)
    waits_for_takeover = trial.random.random() < 0.5

    def kill(_process, headline):
        if not headline.startswith("No "):  # Nothing holds up a run that has nothing to write.
            trial.note(f"{victims[0]} dies. The run waits for a takeover: {waits_for_takeover}")
            trial.room.kill(victims[0])
            if waits_for_takeover:
                trial.room.settle()
        release()

    with writes_held(trial.lab.managers) as release:
        run = trial.desk.play("apply", trial.git, _ALL_CONSENT, once_planned=kill)
    trial.judge([run], was_disturbed=True)
    return True


def kill_the_run(trial):
    """Just after it has written to one manager, or to both."""
    move_hosts(trial)
    writes = trial.random.randint(1, 2)

    def written():
        paths = [daemon.path for daemon in trial.now.daemons]
        return [path.stat().st_mtime_ns if path.exists() else None for path in paths]

    def kill(process, _headline):
        wait_until(lambda: process.poll() is not None or sum(map(_differ, earlier, written())) >= writes, 200)
        kill_run(process)

    earlier = written()
    trial.judge([trial.desk.play("apply", trial.git, _ALL_CONSENT, once_planned=kill)], was_disturbed=True)


def _differ(one, other):
    return one != other


def apply_from_two_checkouts(trial):
    """Both plan before either writes. With the master alone held, the faster may write to the standby meanwhile."""
    shared = deepcopy(trial.git)
    move_hosts(trial)
    checkouts = [trial.git, trial.git]
    while checkouts[1].blue == trial.git.blue:
        checkouts[1] = deepcopy(shared)
        _move_hosts(trial, checkouts[1])
    masters = [trial.room.managers[daemon.host] for daemon in trial.now.masters]
    held = trial.random.choice([masters, trial.lab.managers])
    planned = [threading.Event(), threading.Event()]

    def play(desk, git, event):
        try:
            return desk.play("apply", git, ["mass_change"], once_planned=lambda *_plan: event.set())
        finally:
            event.set()

    with ThreadPoolExecutor() as pool, writes_held(held) as release:
        runs = pool.map(play, [trial.desk, trial.other_desk], checkouts, planned)
        wait_until(lambda: all(event.is_set() for event in planned), 200)
        release()
    trial.judge(list(runs))


def mend_and_converge(trial):
    """Once the faults that no run can mend are gone, one `apply` with the consent that the plan names is enough."""
    _remove_faults(trial)
    logs = trial.room.logs()
    run = _plan_and_apply(trial)
    if run.status and "restart" in run.consent and (stalled := trial.room.stalled_since(logs)):
        # A standby takes over during a slow restart, and the handover back stalls. The run is right to fail then.
        trial.note(f"the simulator stalled the master on {stalled}")
        trial.counts["restarts that the simulator stalled"] += 1
        run = _plan_and_apply(trial)
    assert not run.status, "apply did not converge"
    assert {claim["name"] for claim in run.verdict["claims"] if claim["status"] != "proved"} <= {"routes"}
    if trial.random.random() < 0.25:
        assert not trial.play("verify").status, "verify fails after apply has converged"


def _plan_and_apply(trial):
    assert not trial.play("plan").status, "the plan fails on a fabric without faults"
    plan = trial.desk.output("plan.json")
    consent = sorted({*plan["consent_needed"], *(change["consent"] for change in plan["changes"])} - {None})
    return trial.play("apply", consent, fabric_plan_digest=plan["digest"])


def _remove_faults(trial):
    """Edits by hand, other paths, known hosts that are off, a stale topology and harmless jobs all stay."""
    room, git = trial.room, trial.git
    bring_the_leaf_back(trial)
    for name in sorted(room.cut_hosts - git.known):
        room.toggle_cable(name)
    for name, manager in room.managers.items():
        daemon = read_daemon(manager)
        if not daemon.pid or daemon.flags.keys() - {PATH_OPTION}:
            room.start(name)
            room.settle()
        daemon = read_daemon(manager)
        job = {port: Table(0, table.keys & {SCHEDULERS_KEY | FULL}) for port, table in daemon.tables.items()}
        if git.breaches(job):
            _write(daemon.path, without_key(daemon.partitions, SCHEDULERS_KEY))
    if git.breaches(dict.fromkeys(git.bridge, Table(0, frozenset([FULL | 1])))):
        git.bridge = set()
    trial.settle()


# They give about two playbook runs for every five steps.
WEIGHTS = {
    move_hosts: 7,
    edit_keywords: 4,
    edit_rules: 2,
    edit_bridge: 1,
    edit_quarantine: 3,
    edit_options: 3,
    lose_hosts_from_topology: 2,
    check_out_last_week: 3,
    update_topology: 2,
    edit_partitions_by_hand: 8,
    schedule_a_job: 3,
    end_the_job: 6,
    edit_options_by_hand: 2,
    leave_a_restart_pending: 2,
    start_with_flags: 4,
    start_plainly: 10,
    kill_a_daemon: 3,
    cut_a_host: 3,
    cable_a_host: 4,
    cut_off_a_leaf: 2,
    bring_the_leaf_back: 8,
    verify: 4,
    apply: 12,
    apply_without_consent: 1,
    kill_the_master_before_the_write: 2,
    kill_the_standby_before_the_write: 1,
    kill_the_run: 2,
    apply_from_two_checkouts: 2,
    mend_and_converge: 3,
}
