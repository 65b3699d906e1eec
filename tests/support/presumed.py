"""Proofs and findings for a partitions.conf on eight hosts, without the seconds that a playbook costs."""

from dataclasses import replace
from types import SimpleNamespace

from ansible_collections.ibfabric.core.plugins.module_utils._contract.host_plan import MASTER, HostPlan, ManagerOptions
from ansible_collections.ibfabric.core.plugins.module_utils._contract.request import FabricRequest
from ansible_collections.ibfabric.core.plugins.module_utils._contract.wire import to_json
from ansible_collections.ibfabric.core.plugins.plugin_utils._backends.backend import presume_manager
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.resolving import FabricIntent
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.rules import resolve_rule
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import Selectors
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.state.fabric import FabricState
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.state.managers import ManagerState
from support.labs import host
from support.sites import tenants, topology_of


def guid(number):
    return int(host(number), 16)


def fabric(text, rules=None, topology=None, waive=(), quarantine=(), options=None, **reported):
    """The intent and the state, with host 0 as the master of this file. `reported` are fields of its report."""
    selectors = Selectors(topology or topology_of(8), {})
    listed = tenants()["fabric_rules"] if rules is None else rules
    intent = FabricIntent(
        SimpleNamespace(variables={"fabric_waive": waive}),
        selectors,
        FabricRequest(quarantine=quarantine),
        [resolve_rule(rule, place, selectors) for place, rule in enumerate(listed)],
        frozenset(),
    )
    manager = presume_manager(FabricRequest(), [guid(0)], text.encode(), ManagerOptions(options or {}, options or {}))
    plan = HostPlan.from_json(to_json(HostPlan(manager=replace(manager, **reported))))
    return intent, FabricState({"sm": plan}, [ManagerState("sm", plan.manager, MASTER, [guid(0)])])
