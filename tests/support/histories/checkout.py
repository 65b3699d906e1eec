"""What git holds: as variables for the playbooks, and as the tables and rules that the judge expects."""

from dataclasses import dataclass, field
from itertools import product

from support.histories.tables import DEFAULT_KEY, FULL, HOSTS, MANAGER_HOSTS, Table, guid_of, may_talk

BLUE, GREEN, STORAGE, BRIDGE, SCHEDULERS_KEY = 0x10, 0x20, 0x30, 0x40, 0x100
_STORAGE_SERVER = MANAGER_HOSTS[0]


@dataclass
class Checkout:
    known: set  # The hosts in the topology file. Others go by GUID.
    blue: set
    green: set
    options: dict
    green_is_the_rest: bool = False  # A keyword takes the place of `green`.
    without_storage: set = field(default_factory=set)
    bridge: set = field(default_factory=set)  # A partition that is likely to break a rule.
    wanted_rules: set = field(default_factory=lambda: {"apart", "alone"})
    quarantine: set = field(default_factory=set)
    waives_missing_switch: bool = False

    @property
    def rules(self):
        """By name, the hosts that blue must not reach. A rule cannot list a host that the topology lacks."""
        others = {"alone": self._rest(), "apart": self._rest() if self.green_is_the_rest else self.green & self.known}
        return {name: others[name] for name in sorted(self.wanted_rules) if others[name] and self.blue & self.known}

    def variables(self):
        blue, rest = self._listed(self.blue), self._all_but(self.blue.union(MANAGER_HOSTS))
        green = rest if self.green_is_the_rest else self._listed(self.green)
        clients = self._all_but(self.without_storage | {_STORAGE_SERVER}) if self.without_storage else ["ALL_CAS"]
        storage = {"limited": clients, "full": [_STORAGE_SERVER]}
        partitions = [
            {"pkey": DEFAULT_KEY, "ipoib": True, "members": {"limited": ["ALL"], "full": ["SELF"]}},
            {"pkey": BLUE, "name": "blue", "index0": True, "members": {"full": blue}},
            {"pkey": GREEN, "name": "green", "members": {"full": green}},
            {"pkey": STORAGE, "name": "storage", "members": storage},
        ]
        if self.bridge:
            partitions.append({"pkey": BRIDGE, "name": "bridge", "members": {"full": self._listed(self.bridge)}})
        others = {"apart": rest if self.green_is_the_rest else sorted(self.green & self.known), "alone": rest}
        rules = [{"name": name, "isolate": [sorted(self.blue & self.known), others[name]]} for name in self.rules]
        return {
            "fabric_managed_pkeys": ["0x1-0xff", DEFAULT_KEY],
            "fabric_partitions": partitions,
            "fabric_rules": rules,
            "fabric_quarantine": self._listed(self.quarantine),
            "fabric_opensm": dict(self.options),
            "fabric_waive": ["missing-switch"] if self.waives_missing_switch else [],
        }

    def wrong_tables(self, tables, master):
        """A sentence for each port that differs from git in a key that git owns."""
        wanted = {port: self._table(port, master) for port in tables}
        return [
            f"{port} has {table}, and git wants {wanted[port]}"
            for port, table in tables.items()
            if self._owned_part(port, table) != wanted[port]
        ]

    def breaches(self, tables):
        """A sentence for each pair of these ports that talks against a rule, through whoever's key."""
        return [
            f"{a} ({tables[a]}) reaches {b} ({tables[b]}), against the rule {name}"
            for name, others in self.rules.items()
            for a, b in product(sorted(self.blue & self.known), sorted(others))
            if a in tables and b in tables and may_talk(tables[a], tables[b])
        ]

    def _table(self, port, master):
        keys = {DEFAULT_KEY | FULL if port == master else DEFAULT_KEY}
        if port not in HOSTS or port in self.quarantine:
            return Table(min(keys), frozenset(keys))
        index0 = BLUE | FULL if port in self.blue else min(keys)
        members = {BLUE: self.blue, GREEN: self._green(), BRIDGE: self.bridge, STORAGE: {_STORAGE_SERVER}}
        keys |= {key | FULL for key, hosts in members.items() if port in hosts}
        if port != _STORAGE_SERVER and port not in self.without_storage:
            keys.add(STORAGE)
        return Table(index0, frozenset(keys))

    def _owned_part(self, port, table):
        if port in self.quarantine:
            return table
        return Table(table.index0, table.keys - {SCHEDULERS_KEY, SCHEDULERS_KEY | FULL})

    def _rest(self):
        return set(HOSTS).difference(self.blue, MANAGER_HOSTS)

    def _green(self):
        return self._rest() if self.green_is_the_rest else self.green

    def _listed(self, hosts):
        return [name if name in self.known else guid_of(name) for name in sorted(hosts)]

    def _all_but(self, hosts):
        return ["ALL_CAS", *(f"!{selector}" for selector in self._listed(hosts))]
