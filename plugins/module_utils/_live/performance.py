"""Reads ports' error counters. These queries go by LID, with the default P_Key and without any M_Key."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import NamedTuple

from .._formats.port_counters import PERFORMANCE_CLASS, PERFORMANCE_VERSION, counters_request, counts_in
from .._model.counters import Counts
from .exchange import Batch, Exchange
from .local_ports import LocalPort
from .sa_client import GENERAL_Q_KEY, GENERAL_QUEUE, general_services_agent


class CountedPort(NamedTuple):
    node: int
    lid: int  # For a switch's port, that of port 0.
    number: int


def read_counters(
    local: LocalPort, sl: int, pkey_slot: int, ports: Sequence[CountedPort], patient_until: float
) -> list[Counts | None]:
    """Each port's counters, or None for no answer. Past `patient_until`, a missing one ends them all."""
    exchange = Exchange(*general_services_agent(local, PERFORMANCE_CLASS, PERFORMANCE_VERSION, 0))
    umad, request, q_key = exchange.umad, exchange.request, ctypes.c_uint(GENERAL_Q_KEY)
    start = ctypes.addressof(request) + exchange.header_size
    umad.umad_set_pkey(request, pkey_slot)

    def send(transaction: int, index: int) -> bool:
        port = ports[index]
        packet = counters_request(transaction, port.number)
        ctypes.memmove(start, packet, len(packet))
        umad.umad_set_addr(request, port.lid, GENERAL_QUEUE, sl, q_key)
        return exchange.send()

    answers = exchange.answers(Batch([port.lid for port in ports], [port.node for port in ports]), send, patient_until)
    return [counts_in(data, port.number) if data else None for port, data in zip(ports, answers)]
