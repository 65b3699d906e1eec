"""The local port to look from, and the keys that go with it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from .._formats.c_numbers import whole_number
from .._formats.opensm_conf import read_options
from .._live.local_ports import LocalPort, first_connected, local_ports
from .._live.mad import Access
from .._model.errors import FabricError, first_few, located
from .._model.values import format_guid, parse_number
from .._opensm.daemon.installation import Installation, bound_port, describe_ports
from .._system.files import read_file
from .._system.parameters import Parameters, optional_guid, optional_path

KEY_OPTIONS = ("m_key", "sa_key")
_OPENSM_SA_KEY = 1


@dataclass(frozen=True)
class Entrance:
    access: Access
    sa_key: int = field(repr=False)  # Zero when it is not known.
    allows_both_pkeys: bool  # False when it is not known.
    warnings: Sequence[str]


def find_entrance(params: Parameters) -> Entrance:
    given = {name: _given_key(params, name) for name in KEY_OPTIONS}
    opensm, config_file = Installation(params["executable"]), optional_path(params["config_file"])
    ports = local_ports()
    guids = [port.guid for port in ports]
    daemons = [state for state in opensm.daemons(config_file) if ports and state.port_guid in (None, *guids)]
    port, warnings = choose_port(ports, optional_guid(params, "port_guid"), [bound_port(state) for state in daemons])

    daemon = next((state for state in daemons if bound_port(state) == port), None)
    content = None if daemon else read_file(config_file or opensm.packaged_config_file)
    if config_file and not daemon and content is None:
        raise FabricError(f"config_file: {config_file} does not exist, and no OpenSM on {port} uses it.")
    option = daemon.now if daemon else read_options(content).get
    # A host without OpenSM does not try the default SA key: the manager logs each wrong one as an error.
    m_key = _key(given, option, "m_key", 0)
    sa_key = _key(given, option, "sa_key", _OPENSM_SA_KEY if daemon or content is not None else 0)
    return Entrance(Access(port, m_key), sa_key, option("allow_both_pkeys") == "TRUE", warnings)


def choose_port(
    ports: Sequence[LocalPort], asked: int | None, managed: Sequence[LocalPort]
) -> tuple[LocalPort, list[str]]:
    """`managed` are the ports on which an OpenSM runs."""
    if asked is None and len(set(managed)) > 1:
        raise FabricError(f"OpenSM runs on several ports here: {first_few(map(str, managed))}. Give port_guid.")
    if asked is None and managed:
        return managed[0], []
    fitting = [port for port in ports if port.is_infiniband and asked in (None, port.guid)]
    chosen = first_connected(fitting)
    if not chosen:
        wanted = f" {format_guid(asked)}" if asked else ""
        raise FabricError(f"this host has no InfiniBand port{wanted}: {describe_ports(ports)}.")
    is_guess = sum(port.state != "down" for port in fitting) > 1
    return chosen, [f"Of several connected ports, {chosen} was used. Give port_guid."] * is_guess


def _given_key(params: Parameters, name: str) -> int | None:
    with located(name):
        return None if params[name] in (None, "") else parse_number(params[name], 0, (1 << 64) - 1)


def _key(given: Mapping[str, int | None], option: Callable[[str], str | None], name: str, default: int) -> int:
    return next(key for key in (given[name], whole_number(option(name) or ""), default) if key is not None)
