"""The ports of the histories' lab, which go by name, and their P_Key tables."""

from itertools import product
from typing import NamedTuple

FULL, DEFAULT_KEY = 0x8000, 0x7FFF
HOSTS = [f"node{number:04d}" for number in range(8)]
MANAGER_HOSTS, TENANT_HOSTS = [HOSTS[0], HOSTS[-1]], HOSTS[1:-1]
LEAVES, SPINES = [f"leaf{number}" for number in range(4)], ["spine0", "spine1"]
LEAF_OF = {name: LEAVES[number // 2] for number, name in enumerate(HOSTS)}
GUIDS = {
    **{name: 0x0002C90300A00001 + 0x10 * number for number, name in enumerate(HOSTS)},
    **{name: 0x0002C90200B00000 + number for number, name in enumerate(LEAVES)},
    **{name: 0x0002C90200C00000 + number for number, name in enumerate(SPINES)},
}
NAMES = {guid: name for name, guid in GUIDS.items()}


class Table(NamedTuple):
    """The order of the slots after the first does not count."""

    index0: int
    keys: frozenset

    def __repr__(self):
        return " ".join(f"{key:04x}" for key in [self.index0, *sorted(self.keys - {self.index0})])


def guid_of(port):
    return f"0x{GUIDS[port]:016x}"


def may_talk(one, other):
    """Whether two tables share a key, of which at least one is a full member."""
    return any(a & ~FULL == b & ~FULL and (a | b) & FULL for a, b in product(one.keys, other.keys))


def differing(one, other):
    """The hosts that are in both readings, with different tables."""
    return {name for name in HOSTS if name in one and name in other and one[name] != other[name]}
