"""What git changes about one OpenSM's keys, and whether the ports have them. The controller orders the steps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..._contract.change import digest
from ..._contract.keys import ManagerKeys
from ..._formats.attributes import Subnet
from ..._model.key_options import KeyOptions
from ..._model.security_profile import PROTECTING_LEVEL
from ..._system.files import own_file, read_file
from ..daemon.key_cache import KeyCache
from ..daemon.port_keys import PortKeys, key_options, keys_last_loaded
from ..daemon.running_state import RunningState
from .plan import RolePlan


@dataclass(frozen=True)
class KeyPlan:
    before: KeyOptions
    after: KeyOptions
    ports: PortKeys

    @classmethod
    def of(cls, plan: RolePlan) -> KeyPlan:
        instance, running, notes = plan.instance, plan.instance.running, plan.key_change.notes
        ports = PortKeys.of(instance.access.port, running, instance.configured)
        if notes and not (running and running.daemon.process.is_alive):
            ports = replace(ports, cache=KeyCache(Path(notes.cache)))
        after = key_options({**plan.options.after, **(running.daemon.flags if running else {})})
        return cls(keys_last_loaded(running, instance.configured), after, ports)

    @property
    def changes_protection(self) -> bool:
        return self.before.changes_protection(self.after)

    @property
    def is_cache_current(self) -> bool:
        own_key = self.ports.cache.keys.get(self.ports.port.guid)
        return own_key is not None and (self.after.is_per_port or own_key == self.after.m_key)

    def wrong_ports(self, subnet: Subnet) -> list[int]:
        """Those that answered, and lack the key or the level that the options call for."""
        if not self.after.is_per_port:
            wanted = (self.after.m_key, self.after.level)
            return [guid for guid, found in subnet.protection.items() if found != wanted]
        cached = self.ports.cache.keys
        return [
            guid
            for guid, (key, level) in subnet.protection.items()
            if key in (0, self.after.m_key) or key != cached.get(guid) or level < PROTECTING_LEVEL
        ]

    def for_standbys(self) -> dict[int, int]:
        """The cache's keys. A port that had none is left out, since it may have the shared one by a takeover."""
        return {guid: key for guid, key in self.ports.cache.keys.items() if key or self.after.is_per_port}

    def digest_of_exceptions(self, keys: Mapping[int, int], salt: str) -> str | None:
        """What covers the keys that are not m_key, and the cables by which OpenSM finds their ports. None for none."""
        exceptions = {guid: key for guid, key in keys.items() if key != self.after.m_key}
        if not exceptions:
            return None
        cables = [cable for cable in self.ports.cache.neighbors.items() if cable[1].port_guid in exceptions]
        return digest([salt, sorted(exceptions.items()), sorted(cables)])


def manager_keys(plan: RolePlan, subnet: Subnet | None) -> ManagerKeys:
    """`subnet` is a master's reading."""
    keys, notes, salt = KeyPlan.of(plan), plan.key_change.notes, plan.request.params["salt"]
    cached, after = keys.ports.cache.keys, keys.after
    reported = ManagerKeys(
        after.protects,
        after.is_per_port,
        keys.changes_protection,
        keys.before.sm_key != after.sm_key,
        notes is not None,
        bool(notes and notes.leads),
        _obstacle(plan),
        keys.digest_of_exceptions(cached, salt),
        keys.digest_of_exceptions(keys.for_standbys(), salt),
        keys.is_cache_current,
    )
    if not subnet or not after.m_key or "m_key" not in plan.request.options:
        return reported
    wrong = keys.wrong_ports(subnet)
    return replace(
        reported,
        right_ports=sorted(subnet.protection.keys() - set(wrong)),
        wrong_ports=wrong,
        is_kept_nowhere=set(subnet.protection.values()) == {(0, 0)},
    )


def restart_reasons(plan: RolePlan) -> dict[str, bool]:
    """Why the keys call for a restart of the running daemon, each with whether this plan brings it about."""
    running, reasons = plan.instance.running, {}
    if not running:
        return {}
    if read_file(outdated_mark(running)) == running.daemon.process.started.encode():
        reasons["the master's M_Keys, which it reads only at its start"] = False
    at_start, after = key_options(running.options or {}), key_options(plan.options.after)
    if at_start.is_per_port and after.is_per_port and at_start.m_key != after.m_key:
        reasons["the seed of the ports' M_Keys"] = key_options(plan.instance.configured).m_key != after.m_key
    return reasons


def outdated_mark(running: RunningState) -> Path:
    """It names the process under which the cache was replaced."""
    config_file = running.daemon.config_file
    return own_file(config_file, f"outdated-keys-{config_file.name}-{running.port_guid or 0:x}")


def _obstacle(plan: RolePlan) -> str | None:
    instance, params = plan.instance, plan.request.params
    if plan.launcher.obstacle:
        return plan.launcher.obstacle
    if not params["config_file"] and not instance.is_packaged:
        return f"while it is stopped, nothing tells that {instance.config_file} is its file. Set opensm_config_file."
    if instance.running and instance.running_port != instance.port_guid:
        return "it also moves to another port. Apply that first."
    return None
