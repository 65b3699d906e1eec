"""Which of the options for logging in to UFM are secret."""

from __future__ import annotations

from .._system.parameters import Parameters


def secret_options(params: Parameters) -> list[str]:
    if "@" in str(params.get("url")):  # It holds a password.
        return ["password", "token", "url"]
    return ["password", "token"]
