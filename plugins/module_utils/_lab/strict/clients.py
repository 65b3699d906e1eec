"""Takes ibsim's place towards its clients, and each client's place towards ibsim."""

from __future__ import annotations

import socket
import struct
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Callable

from .agents import EndPort
from .loop import Loop
from .packets import SIZE
from .wiring import Wiring

if TYPE_CHECKING:
    from .traffic import Request

# Magic, slot, type and length; then, to connect, the pid or in the reply the slot, and the node's name.
_CONTROL = struct.Struct("=IIIII8x32s20x")
_MAGIC, _CONNECT, _DISCONNECT = 0xDEADBEEF, 1, 2
_SLOTS = 10


class Client:
    """A program on a simulated host."""

    def __init__(self, pid: int, slot: int, port: EndPort, near: socket.socket, far: socket.socket) -> None:
        self.pid, self.slot, self.port = pid, slot, port
        self.near, self.far = near, far  # To the program, and to ibsim.
        self.program = Path(f"/proc/{pid}/comm").read_text(errors="replace").strip()
        self.waiting: dict[tuple[int, int], Request] = {}  # By class and transaction.


Handler = Callable[[Client, bytes], None]


class Clients:
    def __init__(self, loop: Loop, wiring: Wiring, name: str, simulator_name: str) -> None:
        self._loop, self._wiring, self._name, self._simulator_name = loop, wiring, name, simulator_name
        self.by_slot: dict[int, Client] = {}
        self._askers: deque[tuple[bytes | None, int, socket.socket | None]] = deque()  # ibsim answers in turn.

    def listen(self, from_program: Handler, from_simulator: Handler) -> None:
        self._from_program, self._from_simulator = from_program, from_simulator
        self._simulator = _bound(f"{self._simulator_name}:ctl0")
        self._simulator.connect(_address(f"{self._simulator_name}:ctl"))
        self._control = _bound(f"{self._name}:ctl")
        self._loop.watch(self._control.fileno(), self._ask)
        self._loop.watch(self._simulator.fileno(), self._answer)

    def _ask(self) -> None:
        message, asker = self._control.recvfrom(SIZE)
        if len(message) != _CONTROL.size:
            return
        magic, slot, kind, _length, pid, _node = _CONTROL.unpack(message)
        if magic != _MAGIC or slot >= _SLOTS:  # ibsim would not answer.
            return
        far = None
        if kind == _CONNECT:
            self.free_dead_clients(pid)
            far = _bound(f"{self._simulator_name}:in{pid}")
        self._askers.append((asker, pid, far))
        self._simulator.send(message)

    def _answer(self) -> None:
        message = self._simulator.recv(SIZE)
        asker, pid, far = self._askers.popleft()
        _magic, slot, kind, _length, new_slot, node = _CONTROL.unpack(message)
        if far and kind == _CONNECT:
            self._attach(pid, new_slot, node.partition(b"\0")[0].decode(), far)
        elif far:
            far.close()
        elif kind == _DISCONNECT:
            self._detach(slot)
        if asker:
            with suppress(OSError):  # It was killed.
                self._control.sendto(message, asker)

    def _attach(self, pid: int, slot: int, node: str, far: socket.socket) -> None:
        self._detach(slot)
        ports, near = self._wiring.devices[node].ports, _bound(f"{self._name}:out{slot}")
        far.connect(_address(f"{self._simulator_name}:out{slot}"))
        try:
            near.connect(_address(f"{self._name}:in{pid}"))
            client = self.by_slot[slot] = Client(pid, slot, ports[min(ports)], near, far)
        except OSError:  # It was killed.
            near.close()
            far.close()
            self._give_up(slot)
            return
        self._loop.watch(near.fileno(), _reader(client, near, self._from_program))
        self._loop.watch(far.fileno(), _reader(client, far, self._from_simulator))

    def _detach(self, slot: int) -> None:
        if client := self.by_slot.pop(slot, None):
            client.waiting.clear()
            for end in (client.near, client.far):
                self._loop.forget(end.fileno())
                end.close()

    def free_dead_clients(self, new_pid: int | None = None) -> None:
        """A killed program would keep its slot, and a killed manager's port would still say that it has one."""
        for client in list(self.by_slot.values()):
            if client.pid == new_pid or not _is_bound(f"{self._name}:in{client.pid}"):
                self._detach(client.slot)
                self._give_up(client.slot)

    def _give_up(self, slot: int) -> None:
        self._askers.append((None, 0, None))
        self._simulator.send(_CONTROL.pack(_MAGIC, slot, _DISCONNECT, 0, 0, b""))


def send(end: socket.socket, message: bytes | bytearray) -> bool:
    """Whether the other side has taken the message. It may be full, or gone."""
    try:
        end.send(message, socket.MSG_DONTWAIT)
    except OSError:
        return False
    return True


def _reader(client: Client, end: socket.socket, handle: Handler) -> Callable[[], None]:
    receive, at_once = end.recv, int(socket.MSG_DONTWAIT)

    def read() -> None:
        for _turn in range(32):
            try:
                message = receive(SIZE, at_once)
            except OSError:
                return
            if len(message) == SIZE:
                handle(client, message)

    return read


def _address(name: str) -> bytes:
    return b"\0" + name.encode() + b"\0"


def _bound(name: str) -> socket.socket:
    end = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    end.bind(_address(name))
    return end


def _is_bound(name: str) -> bool:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(_address(name))
        except ConnectionRefusedError:
            return False
        except PermissionError:  # It is there, and hears only its peer.
            pass
    return True
