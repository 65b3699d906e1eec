"""The controller's own functions, for the few tests that cannot afford a playbook for each input."""

import yaml

from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.inventory import Inventory, InventoryHost
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.resolving import resolve
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.route_around import resolve_route_around
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.schema import check_variables
from support.labs import host
from support.modules import ROOT

__all__ = ["intent_of", "partitions_asked_for", "resolve_route_around"]

_FIRST_PORT = host(0)
_DEFAULTS = yaml.safe_load((ROOT / "roles/fabric/defaults/main.yml").read_text())


def partitions_asked_for(folder, given):
    return intent_of(folder, given).request.intent


def intent_of(folder, given, switches=(), port_guid=_FIRST_PORT):
    """Checks and resolves the fabric's variables against the topology in `folder`."""
    variables = {name: value for name, value in _DEFAULTS.items() if not name.endswith(("_group", "_action"))}
    variables.update(given, fabric_dir=str(folder))
    variables = {name: value for name, value in variables.items() if value not in (None, "")}
    check_variables(variables)
    hosts = {"sm": InventoryHost("opensm", True, port_guid, None)}
    hosts.update({name: InventoryHost("switch", False, None, None) for name in switches})
    return resolve(Inventory("validate", variables, hosts, {}, "ib_subnet_managers", "salt"))
