"""The local port from which to reach the fabric, and the M_Key that goes with it."""

from __future__ import annotations

from collections.abc import Mapping

from ..._formats.c_numbers import whole_number
from ..._live.local_ports import LocalPort
from ..._live.mad import Access
from ..._model.errors import located
from ..._model.values import parse_number
from .port_choice import bound_port
from .running_state import RunningState


def current_option(name: str, running: RunningState | None, configured: Mapping[str, str]) -> str | None:
    """The daemon's value, since its command line counts and a file that it never read does not; or else the file's."""
    return running.now(name) if running else configured.get(name)


def given_key(name: str, value: object) -> int | None:
    with located(name):
        return None if value in (None, "") else parse_number(value, 0, (1 << 64) - 1)


def access_through(
    port: LocalPort, running: RunningState | None, configured: Mapping[str, str], m_key: int | None = None
) -> Access:
    if m_key is None:
        m_key = whole_number(current_option("m_key", running, configured) or "")
    return Access(port, m_key or 0)


def access_of_daemon(state: RunningState) -> Access:
    return access_through(bound_port(state), state, {})
