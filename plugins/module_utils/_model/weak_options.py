"""Which of OpenSM's options protect less than those of the security profile. A value may differ and be as good."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .option_facts import is_secret
from .options import Build
from .security_profile import ALLOWED_MANAGERS, KEYS, LEVEL, PER_PORT, PROTECTING_LEVEL, SEED

SHORTEST_LEASE = 3600  # Seconds. A shorter one lapses during an ordinary repair of the managers.
WELL_KNOWN_KEYS = (0, 1)
_GUID_LIST = re.compile(r"0|0x[0-9a-fA-F]{1,16}(,0x[0-9a-fA-F]{1,16})*")  # 0 allows no other manager.


def lapses_soon(lease: int) -> bool:
    """A lease of 0 never lapses."""
    return 0 < lease < SHORTEST_LEASE


def is_weaker(name: str, value: object, hardened: object) -> bool:
    """Both values are as `meaning` gives them."""
    if name in (*KEYS, SEED):
        return not isinstance(value, int) or value in WELL_KNOWN_KEYS
    if name == ALLOWED_MANAGERS:  # OpenSM turns the list off if it cannot read it.
        return not _GUID_LIST.fullmatch(str(value))
    if name == "m_key_lookup":  # It decides how OpenSM finds a port's key, and gives a tenant nothing.
        return False
    if not isinstance(value, int):
        return value != hardened
    if name == LEVEL:
        return value < PROTECTING_LEVEL
    if name.endswith("_lease_period"):
        return lapses_soon(value)
    if name.startswith("sa_etm_max_") or name.endswith("_protect_bits"):
        return value == 0
    return value != hardened


def weak_options(values: Mapping[str, object], hardened: Mapping[str, object], build: Build) -> dict[str, str]:
    """The weaker ones among `values`, each with its value as a report may show it."""
    weak = [name for name, value in values.items() if is_weaker(name, value, hardened.get(name))]
    if build.is_nvidia and values.get(PER_PORT) is True and LEVEL in weak:  # That option forces the level.
        weak.remove(LEVEL)
    return {name: shown(name, values[name]) for name in weak}


def shown(name: str, value: object) -> str:
    if is_secret(name):
        return "a value that everyone knows"
    return str(value).upper() if isinstance(value, bool) else str(value)
