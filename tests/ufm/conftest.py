import pytest

from support.ufm.server import Ufm


@pytest.fixture
def start_ufm(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    started = []

    def start(manager=None, **behaviour):
        started.append(Ufm(tmp_path / f"ufm{len(started)}", manager, **behaviour))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def ufm(start_ufm):
    return start_ufm()
