"""Directed-route queries, each with the M_Key of the port that it goes to."""

from __future__ import annotations

import errno
import math
import struct
from collections.abc import Hashable, Sequence

from .._formats.attributes import Route
from .exchange import STRANGERS, TIMEOUT_MS, Batch, Exchange
from .keys import Keys

Query = tuple[Route, int, int]  # The route, the attribute and its modifier.

DIRECTED_ROUTE_CLASS = 0x81
MOST_HOPS = 63

_PERMISSIVE_LID = 0xFFFF
_GET = bytes([1, DIRECTED_ROUTE_CLASS, 1, 1])
_REQUEST = struct.Struct(">4s3xB4xIH2xIQHH93x63s")  # Hops, transaction, attribute, modifier, M_Key, LIDs, route.
_NODE_INFO, _NODE_GUID = 0x11, slice(12, 20)


class Pipeline:
    def __init__(self, port: int, agent: int) -> None:
        self._exchange = Exchange(port, agent)
        self._exchange.umad.umad_set_addr(self._exchange.request, _PERMISSIVE_LID, 0, 0, 0)
        self._nodes: dict[Route, Hashable] = {}  # Who has answered at the end of each route.

    def ask(
        self, queries: Sequence[Query], keys: Keys, patient_until: float = math.inf, timeout_ms: int = TIMEOUT_MS
    ) -> list[bytes | None]:
        """The answers, with None for a refusal, for no answer in four tries, and for a port whose key is not known.

        Each try can cost a timeout, so past `patient_until` the first query that stays unanswered ends them all.
        """
        exchange = self._exchange

        def send(transaction: int, index: int) -> bool:
            route, attribute, modifier = queries[index]
            if (key := keys.at(route)) is None:
                return False
            _REQUEST.pack_into(
                exchange.request,
                exchange.header_size,
                *(_GET, len(route), transaction, attribute, modifier),
                *(key, _PERMISSIVE_LID, _PERMISSIVE_LID, bytes(route)),
            )
            # The local port refuses a wrong key at once, unlike the others.
            return exchange.send(timeout_ms, 0 if route else errno.EINVAL)

        devices = [self._device(route, attribute) for route, attribute, _modifier in queries]
        answers = exchange.answers(Batch([query[0] for query in queries], devices), send, patient_until, timeout_ms)
        for (route, attribute, _modifier), answer in zip(queries, answers):
            if attribute == _NODE_INFO and answer:
                self._nodes[route] = answer[_NODE_GUID]
        return answers

    def _device(self, route: Route, attribute: int) -> Hashable:
        return self._nodes.get(route) or (STRANGERS if attribute == _NODE_INFO else route)
