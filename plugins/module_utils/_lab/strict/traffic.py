"""Carries requests to the agents and their answers back, and times them out as the kernel does.

Every request goes through ibsim, which knows the state of links and routes. Its reply shows that the request arrived,
and the agent then judges it. The time that ibsim and the relay take does not count, so a busy machine loses nothing.
"""

from __future__ import annotations

import json
import os
from typing import TextIO

from .agents import EndPort
from .clients import Client, Clients, send
from .falsehoods import Falsehood, falsify
from .loop import Loop
from .packets import (
    DIRECTED,
    GET,
    HEADER,
    LID_ROUTED,
    METHOD,
    NODE_INFO,
    PKEY_TABLE,
    PORT_INFO,
    RESPONSE,
    SEND,
    SET,
    STATUS,
    SWITCH_INFO,
    TRAP_REPRESS,
    as_get,
    is_returned,
    starts_training,
    timed_out,
    turned_around,
)
from .wiring import Wiring

# ibsim's library does not pass on the seconds and tries that a program asks for, so these are the programs' defaults.
# Others send again by themselves. They stop listening after a second, and must hear of the timeout before that.
_PATIENCE = {"opensm": (0.2, 4), "ibnetdiscover": (1.0, 4), "iblinkinfo": (1.0, 4), "ibqueryerrors": (1.0, 4)}
_OTHERS_PATIENCE = (0.95, 1)
_PAUSE = 0.1
# Those that ibsim answers. It passes the others, such as SMInfo, to the subnet manager on the port.
_AGENTS_ATTRIBUTES = frozenset([0x10, 0x11, 0x12, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19, 0x1B, 0xFF90])
_CHANGED_ATTRIBUTES = frozenset([NODE_INFO, SWITCH_INFO, PORT_INFO, PKEY_TABLE])


class Request:
    """One try of a request."""

    __slots__ = (
        *("message", "transaction", "attribute", "modifier", "key", "is_set", "is_management", "is_for_agent"),
        *("number", "sent", "answered", "target", "is_withheld"),
    )

    def __init__(self, message: bytes, number: int, now: float) -> None:
        kind, method, _slot, transaction, self.attribute, self.modifier, self.key = HEADER.unpack_from(message)
        self.message, self.transaction, self.is_set = message, (kind, transaction), method == SET
        self.is_management = kind in (DIRECTED, LID_ROUTED)
        self.is_for_agent = self.is_management and self.attribute in _AGENTS_ATTRIBUTES
        self.number, self.sent, self.answered = number, now, now
        self.target: EndPort | None = None
        self.is_withheld = False  # Whether ibsim got a Get in place of this Set.


class Traffic:
    def __init__(
        self, loop: Loop, wiring: Wiring, clients: Clients, latency: float, wrong_keys: TextIO, simulator: int
    ) -> None:
        """`simulator` is the descriptor of ibsim's console."""
        self._loop, self._wiring, self._clients, self._wrong_keys = loop, wiring, clients, wrong_keys
        self._simulator = simulator
        self.latency = latency
        self.timeout: float | None = None  # In place of each program's own.
        self.falsehoods: list[Falsehood] = []

    def from_program(self, client: Client, message: bytes) -> None:
        method = message[METHOD]
        if not (method & RESPONSE or method in (SEND, TRAP_REPRESS)):
            self._try(client, Request(message, 1, self._loop.now))
        elif client.port.device.is_hung:
            return
        elif method == TRAP_REPRESS:
            self._repress(message)
        else:
            send(client.far, message)

    def from_simulator(self, client: Client, message: bytes) -> None:
        kind, method, slot, transaction, _attribute, _modifier, _key = HEADER.unpack_from(message)
        has_failed = is_returned(message)
        if not (method & RESPONSE or has_failed):  # A request or a trap, for a subnet manager.
            if not send(client.near, message):
                self._clients.free_dead_clients()
            return
        request = client.waiting.get((kind, transaction))
        if request is None or slot != client.slot:
            return
        if has_failed:
            self._lose(client, request)
        elif request.is_for_agent:
            self._let_agent_answer(client, request, message)
        else:
            self._deliver(client, request, message)

    def _try(self, client: Client, request: Request) -> None:
        client.waiting[request.transaction] = request
        message = request.message
        target = request.target = self._wiring.target(client.port, message)
        if client.port.device.is_hung or (target and target.device.is_hung and not request.is_for_agent):
            self._lose(client, request)
            return
        if not request.is_for_agent:
            self._await_program(client, request)
        else:
            if self.latency and target:
                answered = target.device.enqueue(request.sent, self.latency)
                if answered is None:
                    self._lose(client, request)
                    return
                request.answered = answered
            if request.is_set and (not target or target.device.is_hung or not target.takes(request.key)):
                message, request.is_withheld = as_get(message), True
        if not send(client.far, message):
            self._lose(client, request)

    def _await_program(self, client: Client, request: Request) -> None:
        """A subnet manager answers SMInfo and checks its key. The port's counter and lease take no notice."""
        has_key = request.is_management and request.message[METHOD] in (GET, SET)
        if has_key and request.target and not request.target.takes(request.key):
            self._note_wrong_key(client, request, request.target, is_violation=False)
        seconds, _tries = _PATIENCE.get(client.program, _OTHERS_PATIENCE)
        self._loop.at(request.sent + seconds, self._expire, client, request)

    def _let_agent_answer(self, client: Client, request: Request, message: bytes) -> None:
        attribute = request.attribute
        if attribute == NODE_INFO:
            request.target = self._wiring.learn_node(client.port, request.message, request.target, message)
        port = request.target
        if port is None or port.device.is_hung:
            self._lose(client, request)
            return
        is_admitted = port.admits(request.key, request.is_set, self._loop.now)
        if not port.takes(request.key):
            self._note_wrong_key(client, request, port, is_violation=not is_admitted)
        if not is_admitted or request.is_withheld:
            self._lose(client, request)
            return

        reply: bytes | bytearray = message
        if attribute in _CHANGED_ATTRIBUTES:
            reply = bytearray(message)
            written = request.message if request.is_set else None
            port.device.answer(port, attribute, request.modifier, request.key, written, reply)
            if attribute == PORT_INFO and request.modifier & 0xFF in (0, port.number) and not message[STATUS + 1]:
                self._wiring.learn_lids(port, message)
            if attribute == PORT_INFO and written and port.device.is_switch and starts_training(written, message):
                self._train_link(port, request.modifier & 0xFF)
        if request.answered == request.sent:
            self._deliver(client, request, reply)
            return
        self._loop.at(request.answered, self._deliver, client, request, reply)
        if request.answered > self._deadline(client, request):
            self._lose(client, request)

    def _train_link(self, switch: EndPort, number: int) -> None:
        """ibsim would leave a port that was enabled in Polling for ever."""
        name = f'"{switch.device.name}"[{number}]'
        os.write(self._simulator, os.fsencode(f"Unlink {name}\nReLink {name}\n"))

    def _deliver(self, client: Client, request: Request, reply: bytes | bytearray) -> None:
        """A late answer is dropped, unless a later try waits under the same transaction id."""
        if client.waiting.pop(request.transaction, None):
            if self.falsehoods and request.is_management and request.target:
                reply = falsify(
                    self.falsehoods, client.program, request.target, request.attribute, request.modifier, reply
                )
            self._hand_back(client, reply)

    def _hand_back(self, client: Client, message: bytes | bytearray) -> None:
        """A program that is paused, and whose socket is full, still gets the end of each request."""
        if not send(client.near, message):
            self._clients.free_dead_clients()
            if self._clients.by_slot.get(client.slot) is client:
                self._loop.at(self._loop.now + _PAUSE, self._hand_back, client, message)

    def _repress(self, message: bytes) -> None:
        """ibsim drops the answer to a trap, and a manager that has sent one waits for it."""
        kind, _method, slot, transaction, attribute, _modifier, _key = HEADER.unpack_from(message)
        sender = self._clients.by_slot.get(slot)
        trap = sender and sender.waiting.get((kind, transaction))
        if sender and trap and trap.attribute == attribute:
            self._deliver(sender, trap, turned_around(message, trap.message))

    def _deadline(self, client: Client, request: Request) -> float:
        return request.sent + (self.timeout or _PATIENCE.get(client.program, _OTHERS_PATIENCE)[0])

    def _lose(self, client: Client, request: Request) -> None:
        self._loop.at(self._deadline(client, request), self._expire, client, request)

    def _expire(self, client: Client, request: Request) -> None:
        if client.waiting.get(request.transaction) is not request:
            return
        if request.number < _PATIENCE.get(client.program, _OTHERS_PATIENCE)[1]:
            self._try(client, Request(request.message, request.number + 1, self._loop.now))
        else:
            del client.waiting[request.transaction]
            self._hand_back(client, timed_out(request.message))

    def _note_wrong_key(self, client: Client, request: Request, target: EndPort, is_violation: bool) -> None:
        entry = {
            "program": client.program,
            "sender": f"{client.port.guid:#018x}",
            "target": f"{target.guid:#018x}",
            "method": "Set" if request.is_set else "Get",
            "attribute": request.attribute,
            "had_key": request.key != 0,
            "is_violation": is_violation,
        }
        self._wrong_keys.write(json.dumps(entry) + "\n")
        self._wrong_keys.flush()
