"""Which of this host's ports a daemon is bound to, and which one a task uses."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..._live.local_ports import LocalPort, first_connected, local_ports
from ..._model.errors import FabricError, first_few
from ..._model.values import format_guid
from .running_state import RunningState


def bound_port(state: RunningState) -> LocalPort:
    ports = local_ports()
    port = first_connected([port for port in ports if state.port_guid in (None, port.guid)])
    if not port:
        raise FabricError(f"the port of OpenSM's {state.daemon} is not among this host's: {_describe(ports)}.")
    return port


def choose_port(
    ports: Sequence[LocalPort], asked: int | None, present: int | None, option: str, taken: Collection[int] = ()
) -> tuple[LocalPort, list[str]]:
    """The port that `option` asks for, or the one in use, or the first connected InfiniBand port; and warnings.

    Left to itself, OpenSM takes the first connected port, even when that is Ethernet.
    """
    infiniband = [port for port in ports if port.is_infiniband]
    for port in infiniband:
        if port.guid == (asked or present):
            return port, []
    free = [port for port in infiniband if port.guid not in taken]
    chosen = first_connected(free)
    if asked or not chosen:
        wanted = format_guid(asked) if asked else "to use"
        hint = f"Name the port in {option}." if infiniband else "Is the ib_umad kernel module loaded?"
        raise FabricError(f"this host has no InfiniBand port {wanted}: {_describe(ports)}. {hint}")
    if sum(port.state != "down" for port in free) > 1:
        return chosen, [f"Of several connected ports, {chosen} is used. Set {option}."]
    return chosen, []


def _describe(ports: Sequence[LocalPort]) -> str:
    return first_few(map(str, ports), 16) or "it has no RDMA device"
