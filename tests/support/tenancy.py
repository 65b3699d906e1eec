"""A site that divides the hosts of any topology between tenants."""

from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import fold_hosts
from support.sites import DEFAULT, partition


class Tenancy:
    """The first hosts are left to the subnet managers."""

    def __init__(self, topology, tenants, managers=1):
        self.ports = {}
        for guid, name in sorted(topology.names.items()):
            self.ports.setdefault(name.host, []).append(f"{guid:#018x}")
        hosts = sorted(self.ports)[managers:]
        self.manager_ports = [self.ports[host][0] for host in sorted(self.ports)[:managers]]
        self.tenants = [hosts[len(hosts) * n // tenants : len(hosts) * (n + 1) // tenants] for n in range(tenants)]

    def move_one_host(self):
        """Between the first two tenants, of which neither runs out of hosts."""
        smaller, larger = sorted(self.tenants[:2], key=len)
        smaller.append(larger.pop())

    def variables(self):
        ranges = [",".join(fold_hosts(hosts)) for hosts in self.tenants]
        return {
            "fabric_managed_pkeys": "all",
            "fabric_partitions": [DEFAULT, *(partition(0x10 + n, f"tenant{n}", each) for n, each in enumerate(ranges))],
            "fabric_rules": [{"name": "tenants never meet", "isolate": ranges}],
        }

    def guids(self):
        return [[guid for host in hosts for guid in self.ports[host]] for hosts in self.tenants]
