"""The options that decide who may manage the fabric, and what a change of them takes."""

from __future__ import annotations

from dataclasses import dataclass, field

from .security_profile import LEVEL

# A running master hands these out, or goes by them, from its next heavy sweep on.
HANDED_OUT = ("m_key", LEVEL, "m_key_lease_period", "sm_key")


@dataclass(frozen=True)
class KeyOptions:
    m_key: int = field(default=0, repr=False)
    sm_key: int = field(default=1, repr=False)
    level: int = 0
    is_per_port: bool = False  # Then `m_key` is only the seed, and the level is 2.

    @property
    def protects(self) -> bool:
        """Whether a port hides its M_Key, or more, from those who lack it."""
        return self.is_per_port or bool(self.m_key and self.level)

    def gives_other_keys(self, other: KeyOptions) -> bool:
        return (self.m_key, self.is_per_port) != (other.m_key, other.is_per_port)

    def changes_protection(self, after: KeyOptions) -> bool:
        """Whether ports get other keys while some are protected, or protection goes on or off."""
        return self.protects != after.protects or (self.protects and self.gives_other_keys(after))
