"""The strict lab's leases, on a clock that the test holds."""

from ansible_collections.ibfabric.core.plugins.module_utils._lab.strict.agents import Device, EndPort

KEY, WRONG = 7, 8


def protected_port(lease):
    port, request = EndPort(Device("H", False, 1, 128, 0), 1, 1, None), bytearray(288)
    request[96 + 7], request[96 + 27], request[96 + 34] = KEY, lease, 2 << 6
    port.port_info(0, bytes(request), bytearray(288))
    return port


def gets(port, *packets):
    return [port.admits(key, False, now) for key, now in packets]


def test_lease_runs_from_the_first_wrong_key():
    assert gets(protected_port(60), (WRONG, 1000), (WRONG, 1059), (WRONG, 1060)) == [False, False, True]


def test_right_key_stops_the_lease():
    assert gets(protected_port(60), (WRONG, 0), (KEY, 59), (WRONG, 61), (WRONG, 120)) == [False, True, False, False]


def test_right_key_after_the_end_does_not_bring_protection_back_and_sets_stay_refused():
    port = protected_port(60)
    assert gets(port, (WRONG, 0), (KEY, 60), (WRONG, 61)) == [False, True, True]
    assert not port.admits(WRONG, True, 62)


def test_lease_of_zero_never_ends():
    assert gets(protected_port(0), (WRONG, 0), (WRONG, 1e9)) == [False, False]
