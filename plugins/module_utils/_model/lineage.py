"""Whose OpenSM a build is, which decides the speeds that it can serve."""

from __future__ import annotations

from .options import Build

NVIDIA, UPSTREAM, UPSTREAM_BEFORE_NDR = "nvidia", "upstream", "upstream before 3.3.24"
_RATE_OF_800_GBPS = 23  # It came with NDR.


def lineage_of(build: Build) -> str:
    if build.is_nvidia:
        return NVIDIA
    return UPSTREAM if build.highest_rate >= _RATE_OF_800_GBPS else UPSTREAM_BEFORE_NDR
