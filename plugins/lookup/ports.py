# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: ports
short_description: Turn host names into port GUIDs
version_added: 0.1.0
description:
  - Resolves the selectors of the fabric playbooks through a topology file, for M(ibfabric.core.ib_partition).
author: The ibfabric.core maintainers (!UNKNOWN)
requirements:
  - ClusterShell
options:
  _terms:
    description: GUIDs, keywords, hosts, ranges like V(gpu[001-064]), V(host:device), V(@group), and V(!selector).
    required: true
  topology:
    description: A topology file, or the saved output of C(ibnetdiscover).
    type: str
    default: topology.yml
    vars:
      - name: fabric_topology
  dir:
    description: The base of a relative O(topology). By default the inventory's folder, or else the playbook's.
    type: str
    vars:
      - name: fabric_dir
  missing_hosts:
    description: What to do about a name that the topology does not have.
    type: str
    choices: [error, warn]
    default: error
    vars:
      - name: fabric_missing_hosts
"""

EXAMPLES = r"""
- name: Give a tenant its hosts
  ibfabric.core.ib_partition:
    pkey: 0x10
    members:
      full: "{{ query('ibfabric.core.ports', 'gpu[001-064]', '!gpu013') }}"
"""

RETURN = r"""
_list:
  description: Keywords, then port GUIDs in order.
  type: list
  elements: str
"""

from pathlib import Path
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..module_utils._model.errors import FabricError
from ..module_utils._model.members import format_member, widest_first
from ..module_utils._model.values import as_list
from ..module_utils._system.topology_files import load_topology
from ..plugin_utils._fabric.intent.selectors import Selectors


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[str]:
        plugin: Any = self  # Ansible's methods have no annotations.
        plugin.set_options(var_options=variables, direct=kwargs)
        folder, name, missing = (
            plugin._templar.template(plugin.get_option(each)) for each in ("dir", "topology", "missing_hosts")
        )
        path = Path(folder or variables.get("inventory_dir") or variables["playbook_dir"], name)
        try:
            selectors = Selectors(load_topology(path), variables["groups"], missing == "warn")
            members = selectors.members([item for term in terms for item in as_list(term)])
        except FabricError as error:
            raise AnsibleLookupError(str(error)) from None
        for host in sorted(selectors.missing_hosts):
            Display().warning(f"{path} has no {host}, which is left out.{selectors.group_hint(host)}")
        return [format_member(member) for member in widest_first(members)]
