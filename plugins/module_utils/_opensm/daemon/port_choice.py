"""Which of this host's ports a daemon is bound to, and which one a task uses."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from ..._live.local_ports import (
    LocalPort,
    first_connected,
    is_virtual_function,
    leads_to_nvswitch,
    local_ports,
    ports_open_in,
)
from ..._model.errors import FabricError, first_few
from ..._model.values import format_guid
from .running_state import RunningState


def bound_port(state: RunningState) -> LocalPort:
    """The daemon's port, on the device that sends subnet management packets."""
    ports = local_ports()
    possible = _possible_ports(state, ports)
    port = first_connected([port for port in possible if not port.is_sm_disabled] or possible)
    if not port:
        raise FabricError(f"the port of OpenSM's {state.daemon} is not among this host's: {_describe(ports)}.")
    return port


def certain_port_guid(state: RunningState) -> int | None:
    """The GUID of the daemon's port, or None where several are possible."""
    if state.port_guid:
        return state.port_guid
    try:
        guids = {port.guid for port in _possible_ports(state, local_ports())}
    except FabricError:
        return None  # Files can be edited without rdma-core.
    return guids.pop() if len(guids) == 1 else None


def _possible_ports(state: RunningState, ports: Sequence[LocalPort]) -> list[LocalPort]:
    """A daemon that was given no GUID took the first port that was connected then, and holds that one's device."""
    named = [port for port in ports if state.port_guid in (None, port.guid)]
    held = ports_open_in(Path("/proc", str(state.daemon.process.pid)), named)
    guids = {port.guid for port in held or named}
    return sorted((port for port in named if port.guid in guids), key=lambda port: port not in held)


def choose_port(
    ports: Sequence[LocalPort],
    asked: int | None,
    present: int | None,
    option: str,
    taken: Collection[int] = (),
    known: Collection[int] = (),
) -> tuple[LocalPort, list[str]]:
    """The port that `option` asks for, or the one in use, or the first connected one on the fabric; and warnings.

    `known` are the ports of the fabric's topology. Left to itself, OpenSM takes the first connected port, even when
    that is Ethernet.
    """
    able = [port for port in ports if port.is_infiniband and not port.is_sm_disabled]
    if named := first_connected([port for port in able if port.guid == (asked or present)]):
        return named, []
    if asked:
        raise FabricError(_why_none(ports, format_guid(asked), option))

    free = [port for port in able if port.guid not in taken and not _why_passed_over(port)]
    candidates = [port for port in free if port.guid in known] or free
    if not (chosen := first_connected(candidates)):
        raise FabricError(_why_none(ports, "to use", option))
    if len({port.guid for port in candidates if port.state != "down"}) > 1:
        return chosen, [f"Of several connected ports, {chosen} is used. Set {option}."]
    return chosen, []


def _why_passed_over(port: LocalPort) -> str | None:
    if is_virtual_function(port):
        return "is a virtual function"
    return "leads to an NVSwitch" if leads_to_nvswitch(port) else None


def _why_none(ports: Sequence[LocalPort], wanted: str, option: str) -> str:
    infiniband = [port for port in ports if port.is_infiniband]
    sentences = [f"this host has no InfiniBand port {wanted}: {_describe(ports)}."]
    if reasons := {port.device: why for port in infiniband if (why := _why_passed_over(port))}:
        sentences.append(f"{first_few(f'{device} {why}' for device, why in reasons.items())}.")
    if any(port.is_sm_disabled for port in infiniband):
        sentences.append("A port with IsSMDisabled cannot send subnet management packets.")
    if not infiniband:
        sentences.append("Is the ib_umad kernel module loaded?")
    elif all(port.is_sm_disabled for port in infiniband):
        physical = next((port for port in infiniband if not is_virtual_function(port)), None)
        sentences.append(
            f"An XDR port needs a device for them: `rdma dev add smi0 type SMI parent {physical.device}`."
            if physical
            else "Use a host with a physical port."
        )
    else:
        sentences.append(f"Name the port in {option}.")
    return " ".join(sentences)


def _describe(ports: Sequence[LocalPort]) -> str:
    return first_few(map(str, ports), 16) or "it has no RDMA device"
