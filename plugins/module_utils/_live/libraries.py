"""Loads rdma-core's libraries, and the structures that they share."""

from __future__ import annotations

import ctypes

from .._model.errors import FabricError


class DirectedPath(ctypes.Structure):
    """ib_dr_path_t. Slot 0 of `ports` is unused."""

    _fields_ = (
        ("hops", ctypes.c_int),
        ("ports", ctypes.c_uint8 * 64),
        ("source_lid", ctypes.c_uint16),
        ("destination_lid", ctypes.c_uint16),
    )


class Address(ctypes.Structure):
    """ib_portid_t. With LID 0, packets follow the path."""

    _fields_ = (
        ("lid", ctypes.c_int),
        ("path", DirectedPath),
        ("has_grh", ctypes.c_int),
        ("gid", ctypes.c_uint8 * 16),
        ("qp", ctypes.c_uint32),
        ("q_key", ctypes.c_uint32),
        ("sl", ctypes.c_uint8),
        ("pkey_index", ctypes.c_uint),
    )


def library(name: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(name, use_errno=True)
    except OSError as error:
        raise FabricError(
            f"reading the ports needs {name}. Install infiniband-diags, which brings it: {error}"
        ) from None
