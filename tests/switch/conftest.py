import pytest

from support.switches import DrivenSwitch


@pytest.fixture
def start_switch(tmp_path, start_lab, monkeypatch):
    """It asks for `start_lab` so that switches stop before their lab does."""
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    switches = []

    def start(**options):
        switches.append(DrivenSwitch(tmp_path, **{"garbles_invented_text": True, **options}))
        return switches[-1]

    yield start
    for switch in switches:
        switch.stop()


@pytest.fixture
def switch(start_switch):
    """A split-ready QM8700."""
    return start_switch()
