"""The local port to look from, and the keys that go with it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from .._formats.c_numbers import whole_number
from .._formats.opensm_conf import read_options
from .._live.local_ports import LocalPort, local_ports
from .._live.mad import Access
from .._model.errors import FabricError, first_few
from .._opensm.daemon.access import access_through, access_without_keys, current_option, given_key, require_own_key
from .._opensm.daemon.installation import Installation
from .._opensm.daemon.key_change import KeyChange
from .._opensm.daemon.port_choice import bound_port, choose_port
from .._system.files import read_file
from .._system.parameters import Parameters, optional_guid, optional_path

KEY_OPTIONS = ("m_key", "sa_key")
_OPENSM_SA_KEY = 1


@dataclass(frozen=True)
class PortAndKeys:
    access: Access
    sa_key: int = field(repr=False)  # Zero when it is not known.
    allows_both_pkeys: bool  # False when it is not known.
    warnings: Sequence[str]


def find_port_and_keys(params: Parameters) -> PortAndKeys:
    m_key, sa_key = (given_key(name, params[name]) for name in KEY_OPTIONS)
    opensm, config_file = Installation(params["executable"]), optional_path(params["config_file"])
    ports, asked = local_ports(), optional_guid(params, "port_guid")
    guids = [port.guid for port in ports]
    daemons = {
        bound_port(state): state for state in opensm.daemons(config_file) if ports and state.port_guid in (None, *guids)
    }
    port, warnings = port_to_use(ports, asked, list(daemons))

    daemon = next((state for bound, state in daemons.items() if bound.guid == port.guid), None)
    content = None if daemon else read_file(config_file or opensm.packaged_config_file)
    if config_file and not daemon and content is None:
        raise FabricError(f"config_file: {config_file} does not exist, and no OpenSM on {port} uses it.")
    configured = read_options(content)
    if sa_key is None:
        sa_key = whole_number(current_option("sa_key", daemon, configured) or "")
    if sa_key is None:  # A host without OpenSM does not try the default: the manager logs each wrong key as an error.
        sa_key = _OPENSM_SA_KEY if daemon or content is not None else 0
    allows_both_pkeys = current_option("allow_both_pkeys", daemon, configured) == "TRUE"
    access = access_through(port, daemon, configured, m_key)
    change = KeyChange.of(config_file or opensm.packaged_config_file, port.guid)
    if m_key is None and not daemon and os.path.exists(change.path):  # A user who cannot see it has no keys either.
        access = access_without_keys(port)
    return PortAndKeys(require_own_key(access), sa_key, allows_both_pkeys, warnings)


def port_to_use(
    ports: Sequence[LocalPort], asked: int | None, managed: Sequence[LocalPort]
) -> tuple[LocalPort, list[str]]:
    """The port, and warnings. `managed` are those on which an OpenSM runs."""
    if asked is None and len(managed) > 1:
        raise FabricError(f"OpenSM runs on several ports here: {first_few(map(str, managed))}. Give port_guid.")
    return choose_port(ports, asked, managed[0].guid if managed else None, "port_guid")
