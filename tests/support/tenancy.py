"""A site that divides the hosts of any topology between tenants."""

from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import fold_hosts
from support.sites import DEFAULT, partition


class Tenancy:
    """The first host is left to the subnet manager."""

    def __init__(self, topology, tenants):
        self.ports = {}
        for guid, name in sorted(topology.names.items()):
            self.ports.setdefault(name.host, []).append(f"{guid:#018x}")
        manager, *hosts = sorted(self.ports)
        self.manager_port = self.ports[manager][0]
        self.tenants = [hosts[len(hosts) * n // tenants : len(hosts) * (n + 1) // tenants] for n in range(tenants)]

    def move_one_host(self):
        self.tenants[1].append(self.tenants[0].pop())

    def variables(self):
        ranges = [",".join(fold_hosts(hosts)) for hosts in self.tenants]
        return {
            "fabric_managed_pkeys": "all",
            "fabric_partitions": [DEFAULT, *(partition(0x10 + n, f"tenant{n}", each) for n, each in enumerate(ranges))],
            "fabric_rules": [{"name": "tenants never meet", "isolate": ranges}],
        }

    def guids(self):
        return [[guid for host in hosts for guid in self.ports[host]] for hosts in self.tenants]
