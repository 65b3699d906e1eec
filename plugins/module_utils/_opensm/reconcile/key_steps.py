"""One OpenSM's part in a change of keys. Each step leaves a record from which the next run can go on."""

from __future__ import annotations

import signal
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..._contract.change import Stage
from ..._contract.host_plan import MASTER
from ..._contract.keys import seal, unseal
from ..._formats.attributes import Subnet
from ..._formats.opensm_conf import edit_options
from ..._live.discovery import discover_subnet
from ..._live.key_search import search_keys
from ..._live.mad import open_channel
from ..._model.errors import FabricError, first_few
from ..._model.key_options import HANDED_OUT
from ..._model.values import guid_and_description
from ..._system.diffs import diff_of
from ..._system.files import FileChange, read_file, write_own_file
from ..._system.parameters import Result
from ..daemon.access import access_of_daemon
from ..daemon.installation import Installation
from ..daemon.key_change import KeyChangeNotes
from ..daemon.launcher import launch, stop
from ..daemon.port_keys import PortKeys, key_options
from ..daemon.running_state import RunningState
from ..files.writing import write_files
from .flags import options_to_keep
from .key_plan import KeyPlan, outdated_mark
from .plan import RolePlan
from .protection import close_key_files

_RUN_AGAIN = "Apply again, which finishes the change of keys."
_SWEEPS = 2


def stop_daemon(opensm: Installation, plan: RolePlan) -> Result:
    """Its files keep the old keys. With the new ones, a daemon that something else starts would be a second master."""
    if not (running := plan.instance.running):
        raise FabricError("OpenSM has ended since it was planned. Plan again.")
    note_change(plan, KeyPlan.of(plan), leads=False)
    _write_options(plan, running, options_to_keep(plan))
    stop(opensm, running, plan.request.params["timeout"])
    return {"changed": True}


def hand_out(opensm: Installation, plan: RolePlan) -> Result:
    """The result of giving the master git's keys, once every port that answered before answers to its new one."""
    running, keys = plan.instance.running, KeyPlan.of(plan)
    manager = open_channel(plan.instance.access).manager() if running else None
    if not (running and manager and manager.state == MASTER):
        raise FabricError(f"OpenSM is no longer master here, so no key was changed. {_RUN_AGAIN}")
    before = discover_subnet(plan.instance.access)
    note_change(plan, keys, leads=True)
    close_key_files(plan, running)
    if running.options is None:  # It has no options file to read again. Its restart brings the keys.
        return {"changed": True}

    # Keys for each port come from the seed that OpenSM starts with, so those wait for its restart.
    names = ["sm_key"] if keys.before.is_per_port else HANDED_OUT
    wanted = {name: plan.options.after[name] for name in names if name in plan.options.after}
    write = _write_options(plan, running, wanted)
    result = {"changed": True, "diff": [diff_of(write, is_options_file=True)]}
    for _sweep in range(_SWEEPS):
        running = _sweep_with_new_keys(opensm, plan, running, keys)
        if not (problem := _what_is_amiss(keys, before, discover_subnet(access_of_daemon(running)))):
            return result
    raise FabricError(f"{problem} {_RUN_AGAIN}", **result)


def sealed_cache(plan: RolePlan) -> str:
    keys, running = KeyPlan.of(plan), plan.instance.running
    if not running:
        raise FabricError(f"OpenSM has ended, and its cache may lack its last keys. {_RUN_AGAIN}")
    if not keys.is_cache_current:
        keys.ports.await_change(plan.request.params["timeout"], since=time.time())
    return seal(keys.for_standbys(), keys.ports.cache.neighbors, plan.request.params["salt"])


def install_cache(plan: RolePlan, sealed: str) -> Result:
    keys, running = KeyPlan.of(plan), plan.instance.running
    if running and keys.after.protects:
        write_own_file(outdated_mark(running), running.daemon.process.started.encode())
    keys.ports.cache.replace(*unseal(sealed, plan.request.params["salt"]))
    if notes := plan.key_change.notes:
        plan.key_change.note(replace(notes, m_keys=(), leads=False))
    return {"changed": True}


def note_change(plan: RolePlan, keys: KeyPlan, leads: bool) -> None:
    """Records what it takes to go on, should the daemon or this run end."""
    earlier, running = plan.key_change.notes, plan.instance.running
    m_keys = [*(earlier.m_keys if earlier else ()), keys.ports.own_key, keys.after.m_key]
    if leads and running:
        m_keys.insert(0, keys.after.m_key)
    if keys.before.is_per_port or keys.after.is_per_port:  # Nobody but OpenSM can work those keys out.
        m_keys = []
    notes = earlier or KeyChangeNotes(str(keys.ports.cache.folder), ())
    if running:
        notes = replace(notes, commands=plan.launcher.forward, has_service=plan.service is not None)
    plan.key_change.note(replace(notes, m_keys=list(dict.fromkeys(m_keys)), leads=leads or notes.leads))


def note_own_change(plan: RolePlan) -> None:
    """Records a change of keys that a transaction is about to make by itself, at a start or in the role."""
    keys, fabric = KeyPlan.of(plan), plan.request.fabric
    leads = not fabric or fabric.stage in (Stage.START, Stage.RESTART)
    if leads and (keys.changes_protection or plan.key_change.exists or _has_new_seed(plan)):
        note_change(plan, keys, leads)


def mend_cache(plan: RolePlan) -> None:
    """Gives the cache of a daemon that is about to start the keys that the ports really have.

    OpenSM trusts its cache over its options, and writes it only at the end of a sweep. With the cache of a master that
    died before that, it could not read its own port.
    """
    notes, running = plan.key_change.notes, plan.instance.running
    if not notes or not notes.m_keys or (running and running.daemon.process.is_alive):
        return
    ports = replace(KeyPlan.of(plan).ports, running=None)
    found, cables = search_keys(ports.port, notes.m_keys, ports())
    if not found:
        raise FabricError(
            f"the local port {ports.port} answers to neither the old M_Key nor the new, so OpenSM was not started. "
            "Is another manager master, with a third key?"
        )
    ends = set(cables)
    kept = {near: far for near, far in ports.cache.neighbors.items() if ends.isdisjoint((near, far))}
    ports.cache.replace({**ports.cache.keys, **found}, {**kept, **cables})


def launch_with_keys(opensm: Installation, plan: RolePlan, commands: Sequence[Sequence[str]]) -> RunningState:
    """The new daemon. Where it is to give the ports other keys, it has done so."""
    instance, timeout, notes = plan.instance, plan.request.params["timeout"], plan.key_change.notes
    mend_cache(plan)
    keys = KeyPlan.of(plan)
    launched, own_key = time.time(), keys.ports.own_key
    state = launch(opensm, commands, instance.config_file, instance.port_guid, timeout)
    close_key_files(plan, state)
    if notes and notes.leads:
        ports = PortKeys.of(keys.ports.port, state, {})
        ports.await_change(timeout, since=launched)
        if _has_new_seed(plan) and own_key and own_key == ports.own_key:
            raise FabricError("OpenSM has started with the new m_key, but has given its own port no new key.")
    return state


def _has_new_seed(plan: RolePlan) -> bool:
    running = plan.instance.running
    at_start, after = key_options((running and running.options) or {}), key_options(plan.options.after)
    return running is not None and after.is_per_port and at_start.gives_other_keys(after)


def _write_options(plan: RolePlan, running: RunningState, options: Mapping[str, str]) -> FileChange:
    path = running.daemon.config_file
    content = read_file(path)
    write = FileChange(path, content, edit_options(content, options, plan.request.build), holds_secrets=True)
    if write:
        write_files([write], [running], plan.request.params["backup"])
    return write


def _sweep_with_new_keys(opensm: Installation, plan: RolePlan, running: RunningState, keys: KeyPlan) -> RunningState:
    """The daemon that has swept. One that dies meanwhile is started again, since no standby is there to take over."""
    ports, signalled = PortKeys.of(keys.ports.port, running, {}), time.time()
    running.daemon.process.send(signal.SIGHUP)
    ports.await_change(plan.request.params["timeout"], since=signalled)
    if running.daemon.process.is_alive:
        return running
    if plan.launcher.obstacle:
        raise FabricError(
            f"OpenSM has died while it changed the keys, and {plan.launcher.obstacle} Or start it yourself.",
            cause="died",
        )
    _write_options(plan, running, options_to_keep(plan))
    return launch_with_keys(opensm, plan, plan.launcher.back)


def _what_is_amiss(keys: KeyPlan, before: Subnet, after: Subnet) -> str | None:
    lost = before.ports.keys() - after.ports.keys()
    if not after.ports or set(after.silent_sockets).difference(before.silent_sockets):
        names = [guid_and_description(guid, before.ports[guid].description) for guid in sorted(lost)]
        return f"Since the change of keys there is no answer from {first_few(names or after.silent)}."
    if keys.before.is_per_port or keys.after.is_per_port or set(after.protection.values()) == {(0, 0)}:
        return None  # The verdict judges these.
    if wrong := keys.wrong_ports(after):
        names = [guid_and_description(guid, after.ports[guid].description) for guid in wrong]
        return f"After two sweeps, {first_few(names)} still lacked the new M_Key or its protection level."
    return None
