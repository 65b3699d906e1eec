"""What a manager tells the controller of its keys, and how a master's cache gets to a standby. Neither shows a key."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._formats.key_cache import End


@dataclass(frozen=True)
class ManagerKeys:
    protects: bool = False  # These two are as git has it.
    is_per_port: bool = False
    changes_protection: bool = False  # Protected ports get other M_Keys, or protection goes on or off.
    changes_sm_key: bool = False
    is_unfinished: bool = False  # An earlier run began a change of keys here,
    has_led: bool = False  # and had this manager hand them out.
    obstacle: str | None = None  # Why it could not be stopped and started again.
    # Salted digests of the keys in its cache that are not git's m_key.
    cache_held: str | None = None  # What would mislead it as a standby. None is nothing.
    cache_needed: str | None = None  # What its standbys must know, if it is master.
    is_cache_current: bool = False  # It has the keys that a master with these options leaves there.
    # Read only by a master, and only where git gives an M_Key:
    right_ports: Sequence[int] = ()
    wrong_ports: Sequence[int] = ()
    is_kept_nowhere: bool = False  # No port has any key.


def seal(keys: Mapping[int, int], neighbors: Mapping[End, End], secret: str) -> str:
    """The cache as text that tells nothing without the secret. At -vvv Ansible prints all that a module returns."""
    return json.dumps([list(_masked(keys, secret).items()), list(neighbors.items())])


def unseal(text: str, secret: str) -> tuple[dict[int, int], dict[End, End]]:
    keys, neighbors = json.loads(text)
    return _masked(dict(keys), secret), {End(*near): End(*far) for near, far in neighbors}


def _masked(keys: Mapping[int, int], secret: str) -> dict[int, int]:
    """Each key XOR a pad of its own, which a second call takes off again. The secret serves one run."""
    return {
        guid: key ^ int.from_bytes(hashlib.shake_128(f"{secret} {guid}".encode()).digest(8), "big")
        for guid, key in keys.items()
    }
