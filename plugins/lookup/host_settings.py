# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: host_settings
short_description: What NCCL, UCX and IPoIB need on a host to use a partition
version_added: 0.3.0
description:
  - Gives templates the settings that the playbook C(explain) prints. It does not ask the fabric.
  - It reads C(fabric_partitions) and C(fabric_topology) from the task's variables, or else from the first subnet
    manager's.
  - Git decides only which key is in slot 0. For a key in another slot, C(NCCL_IB_PKEY) is given only with
    O(slots_from).
author: The ibfabric.core maintainers (!UNKNOWN)
requirements:
  - ClusterShell
  - jsonschema
options:
  _terms:
    description: Hosts, each as its name or as a selector of some of its ports, such as V(gpu001:mlx5_0).
    required: true
  partition:
    description: The partition's name or key. By default the one in slot 0 of the host's first port.
    type: raw
  slots_from:
    description:
      - The C(explain.json) of a run that was asked about the host. Its keys and slots then count in place of git's.
      - A relative path starts at C(fabric_dir). The slots hold until the host's keys change.
    type: str
"""

EXAMPLES = r"""
- name: Point NCCL and UCX at the tenant's partition
  ansible.builtin.copy:
    dest: /etc/profile.d/fabric.sh
    mode: "0644"
    content: |
      {% for name, value in lookup('ibfabric.core.host_settings', inventory_hostname).environment.items() %}
      export {{ name }}={{ value | quote }}
      {% endfor %}

- name: Show the key for the storage's child interface
  ansible.builtin.debug:
    msg: "{{ lookup('ibfabric.core.host_settings', inventory_hostname, partition='storage').ipoib_pkey }}"
"""

RETURN = r"""
_list:
  description: The settings of each host.
  type: list
  elements: dict
  contains:
    name:
      description: The partition's name in git, or null.
      type: str
    pkey:
      description: Its key, as in V(0x0010).
      type: str
    environment:
      description:
        - C(NCCL_IB_PKEY_VALUE) and C(UCX_IB_PKEY), which take the key.
        - C(NCCL_IB_PKEY), which takes a slot, where all devices are known to have the key in the same one.
        - C(NCCL_IB_HCA) and C(UCX_NET_DEVICES), with the devices that have the key, where the topology names them
          as the kernel does.
      type: dict
    ipoib_pkey:
      description: The key of an IPoIB interface, which has the top bit whatever the membership, as in V(0x8010).
      type: str
    ipoib_child_on:
      description: The devices that need a child interface, because they have another key in slot 0.
      type: list
      elements: str
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._model.errors import FabricError, located
from ..module_utils._model.values import as_list
from ..plugin_utils._fabric.explain.git import Git
from ..plugin_utils._fabric.explain.question import partitions_in_git
from ..plugin_utils._fabric.explain.templating import host_settings, keys_in_git, keys_in_report
from ..plugin_utils._fabric.intent.inventory import Inventory, InventoryHost
from ..plugin_utils._fabric.intent.resolving import committed_topology
from ..plugin_utils._fabric.intent.schema import check_variables
from ..plugin_utils._fabric.intent.selectors import Selectors
from ..plugin_utils._task import plain

# Not fabric_opensm, so that a play on the hosts needs no Vault password.
_VARIABLES = ("fabric_dir", "fabric_topology", "fabric_missing_hosts", "fabric_partitions", "fabric_managed_pkeys")
_GROUPS = {"fabric_managers_group": "ib_subnet_managers", "fabric_ufm_group": "ib_ufm"}


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[dict[str, Any]]:
        plugin: Any = self  # Ansible's methods have no annotations.
        plugin.set_options(var_options=variables, direct=kwargs)
        partition, report = plain([plugin.get_option("partition"), plugin.get_option("slots_from")])
        try:
            inventory = _inventory(variables, plugin._templar)
            if report:
                selectors = Selectors(committed_topology(inventory), inventory.groups)
                with located("slots_from"):
                    known = keys_in_report(inventory.folder / Path(report).expanduser())
            else:
                intent = partitions_in_git(inventory)
                selectors, known = Selectors(intent.topology, inventory.groups), keys_in_git(Git(intent))
            return [host_settings(selectors, known, str(host), partition) for term in terms for host in as_list(term)]
        except FabricError as error:
            raise AnsibleLookupError(str(error)) from None


def _inventory(variables: Mapping[str, Any], templar: Any) -> Inventory:
    groups = plain(variables["groups"])
    names = [templar.template(variables.get(name, default)) for name, default in _GROUPS.items()]
    managers = [host for name in names for host in groups.get(name, ())]
    theirs = variables["hostvars"][managers[0]] if managers else {}
    folder = theirs.get("inventory_dir") or variables.get("inventory_dir") or variables["playbook_dir"]
    given = {name: templar.template(variables[name]) if name in variables else theirs.get(name) for name in _VARIABLES}
    values = {"fabric_dir": folder, "fabric_topology": "topology.yml"}
    values = plain({**values, **{name: value for name, value in given.items() if value not in (None, "")}})
    check_variables(values)
    return Inventory("explain", values, {"a manager": InventoryHost("opensm", True, None, None)}, groups, names[0], "")
