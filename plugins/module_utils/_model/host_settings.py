"""What NCCL, UCX and IPoIB must be told on a host, so that they use one partition."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from .values import FULL_MEMBER_BIT, format_pkey

# As the kernel and udev name them. A node description may have another word instead, such as HCA-1.
_RDMA_DEVICE = re.compile(r"(?:mlx\d_|hfi1_|qib|mthca)\w+|ib[opsx]\w+", re.ASCII)


class MemberPort(NamedTuple):
    device: str
    number: int
    slot: int | None  # Of the partition's key. None where it is not known.


def settings_for(pkey: int, ports: Sequence[MemberPort]) -> dict[str, Any]:
    """The settings for a host that has the partition on these ports.

    NCCL_IB_PKEY takes a slot, and one for all devices, so it is left out unless all are known to have the same.
    """
    slots = {port.slot for port in ports}
    environment: dict[str, str] = {}
    if all(_RDMA_DEVICE.fullmatch(port.device) for port in ports):
        devices = ",".join(f"{port.device}:{port.number}" for port in ports)
        environment.update(NCCL_IB_HCA=f"={devices}", UCX_NET_DEVICES=devices)
    environment.update(NCCL_IB_PKEY_VALUE=format_pkey(pkey), UCX_IB_PKEY=format_pkey(pkey))
    if len(slots) == 1 and None not in slots:
        environment["NCCL_IB_PKEY"] = str(*slots)
    return {
        "pkey": format_pkey(pkey),
        "environment": dict(sorted(environment.items())),
        "ipoib_pkey": format_pkey(pkey | FULL_MEMBER_BIT),
        "ipoib_child_on": list(dict.fromkeys(port.device for port in ports if port.slot != 0)),
    }
