# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: topology
short_description: Hosts, their port GUIDs and their leaf switches, from a topology file
version_added: 0.2.0
description:
  - Makes a host of each name in the topology file that the C(discover) playbook writes. It does not touch the fabric.
  - Each host gets C(ib_port_guids), a list, and C(ib_ports), which has each port's C(device), C(port), C(guid),
    C(node_guid), C(speed), C(leaf), C(switch_guid), C(switch_description) and C(switch_port).
  - An XDR port is listed once, with its first plane's cable. It also has C(planes), with each cable, and
    their C(rate_gbps).
  - Each host joins the group of every switch that it is cabled to.
  - Text from the fabric is never taken as a template.
  - The inventory source is a YAML file of any name.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ansible.builtin.constructed
options:
  plugin:
    description: Marks the file as a source for this plugin.
    type: str
    required: true
    choices: [ibfabric.core.topology]
  topology:
    description: A topology file, or the saved output of C(ibnetdiscover). The path is relative to the source.
    type: str
    default: topology.yml
  group:
    description: The group of all these hosts.
    type: str
    default: ib_hosts
  leaf_group_prefix:
    description:
      - The start of each leaf group's name. The rest is the switch's name, with C(_) for dots and dashes.
      - A switch whose description holds no name, or the same as another's, goes by its GUID.
    type: str
    default: ib_leaf_
  domain:
    description: Added to host names that have no dot, so that they match those of your other inventory sources.
    type: str
  match_hosts:
    description:
      - Where an earlier inventory source has a host of the same name with or without a domain, add to that host.
      - A name that fits several of them is an error.
    type: bool
    default: false
    version_added: 0.3.0
"""

EXAMPLES = r"""
# inventory/fabric.yml
plugin: ibfabric.core.topology
topology: ../topology.yml
groups:
  multi_rail: ib_ports | length > 1
keyed_groups:
  - prefix: speed
    key: ib_ports | map(attribute='speed') | select | list
compose:
  first_guid: ib_port_guids | first
"""

import re
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable
from ansible.utils.unsafe_proxy import wrap_var

from ..module_utils._model.errors import FabricError, did_you_mean
from ..module_utils._system.topology_files import load_topology
from ..plugin_utils._inventory import InventoryHost, hosts_of, inventory_names


class InventoryModule(BaseInventoryPlugin, Constructable):
    NAME = "ibfabric.core.topology"

    def verify_file(self, path: str) -> bool:
        return path.endswith((".yml", ".yaml")) and Path(path).is_file()

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        plugin: Any = self  # Ansible's methods have no annotations.
        given = plugin._read_config_data(path)
        known = plugin.get_options()
        if unknown := given.keys() - known.keys():
            option = min(map(str, unknown))
            raise AnsibleParserError(f"{option} is not an option of {self.NAME}.{did_you_mean(option, known)}")
        for option in ("group", "leaf_group_prefix"):
            if not re.fullmatch(r"[A-Za-z_]\w*", plugin.get_option(option) or "", re.ASCII):
                raise AnsibleParserError(f"{option} must start with a letter, and have only letters, digits and _.")
        domain = (plugin.get_option("domain") or "").strip(". ")
        try:
            hosts = hosts_of(load_topology(Path(path).parent / Path(plugin.get_option("topology") or "").expanduser()))
            names = inventory_names(hosts, domain, set(inventory.hosts) if plugin.get_option("match_hosts") else ())
        except FabricError as error:
            raise AnsibleParserError(str(error)) from None
        inventory.add_group(plugin.get_option("group"))
        for name, host in hosts.items():
            _add(plugin, inventory, names[name], host)


def _add(plugin: Any, inventory: Any, name: str, host: InventoryHost) -> None:
    inventory.add_host(name, plugin.get_option("group"))
    for leaf in host.leaves:
        inventory.add_host(name, inventory.add_group(plugin.get_option("leaf_group_prefix") + leaf))
    for variable, value in host.variables.items():
        inventory.set_variable(name, variable, wrap_var(value))  # Before 2.19, any other text is a template.

    variables, strict = inventory.get_host(name).get_vars(), plugin.get_option("strict")
    plugin._set_composite_vars(plugin.get_option("compose"), variables, name, strict)
    plugin._add_host_to_composed_groups(plugin.get_option("groups"), variables, name, strict)
    plugin._add_host_to_keyed_groups(plugin.get_option("keyed_groups"), variables, name, strict)
