"""The local port from which to reach the fabric, and the M_Keys that go with it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from ..._formats.key_cache import KEYS_FILE
from ..._live.keys import Keys
from ..._live.local_ports import LocalPort
from ..._live.mad import Access
from ..._model.errors import FabricError, located
from ..._model.security_profile import PER_PORT
from ..._model.values import format_guid, parse_number, truth_of
from .port_choice import bound_port
from .port_keys import PortKeys
from .running_state import RunningState

NO_KEYS = "no_keys"  # The cause of a refusal to send a key that may be wrong.


def current_option(name: str, running: RunningState | None, configured: Mapping[str, str]) -> str | None:
    """The daemon's value, since its command line counts and a file that it never read does not; or else the file's."""
    return running.now(name) if running else configured.get(name)


def given_key(name: str, value: object) -> int | None:
    with located(name):
        return None if value in (None, "") else parse_number(value, 0, (1 << 64) - 1)


def access_through(
    port: LocalPort, running: RunningState | None, configured: Mapping[str, str], m_key: int | None = None
) -> Access:
    """Without `m_key`, each port is sent the key that this host's OpenSM knows it to have."""
    if m_key is None:
        return Access(port, PortKeys.of(port, running, configured))
    return Access(port, partial(Keys, m_key))


def access_of_observer(port: LocalPort, options: Mapping[str, object]) -> Access:
    """`options` are git's. Keys for each port are known only where a copy of the master's cache is kept."""
    if not truth_of(options.get(PER_PORT)):
        return access_through(port, None, {}, given_key("m_key", options.get("m_key")) or 0)
    return require_own_key(access_through(port, None, {PER_PORT: "TRUE"}))


def access_without_keys(port: LocalPort) -> Access:
    """For a manager that has stopped in the middle of a change of keys. Opening a channel fails."""

    def refuse() -> Keys:
        message = "a change of keys is unfinished here, so this host cannot tell the ports' M_Keys. Run apply."
        raise FabricError(message, cause=NO_KEYS)

    return Access(port, refuse)


def require_own_key(access: Access) -> Access:
    if access.keys().at(()) is None:
        raise FabricError(
            f"this host has no M_Keys. Under {PER_PORT} only OpenSM's {KEYS_FILE} has them, and this host's lacks "
            f"{format_guid(access.port.guid)}. Read the fabric from the master.",
            cause=NO_KEYS,
        )
    return access


def access_of_daemon(state: RunningState) -> Access:
    return access_through(bound_port(state), state, {})
