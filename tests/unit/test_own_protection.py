"""A host whose slot 0 has a tenant's key still reaches the SA. ibsim checks no P_Keys."""

import ctypes
from types import SimpleNamespace

from ansible_collections.ibfabric.core.plugins.module_utils._live import local_ports, own_protection


def test_sa_is_asked_with_the_default_key(monkeypatch):
    def open_sa_client(port, where, timeout):
        slots.append(where.pkey_index)
        return SimpleNamespace(ask=lambda request: None)

    raw = local_ports._Port(lid=5, sm_lid=1, state=4, pkey_count=3, pkeys=(ctypes.c_uint16 * 3)(0x8010, 0, 0x7FFF))
    slots = []
    monkeypatch.setattr(own_protection, "describe_adapters", lambda: [{"ports": [local_ports._describe_port(raw)]}])
    monkeypatch.setattr(own_protection, "open_sa_client", open_sa_client)
    assert not own_protection.is_known_to_be_protected(local_ports._local_port(raw))
    assert slots == [2]
