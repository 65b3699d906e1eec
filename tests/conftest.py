from pathlib import Path

import pytest

from support.labs import Lab
from support.modules import IS_FULL
from support.sites import TENANTS_FILE, Site, tenants
from support.switches import DrivenSwitch
from support.ufm.server import Ufm


def pytest_addoption(parser):
    parser.addoption("--cases", type=int, default=60, help="random cases to compare with real OpenSM")
    parser.addoption("--first-seed", type=int, default=0, help="the seed of the first of them")


def pytest_runtest_setup(item):
    if item.get_closest_marker("only_in_full") and not IS_FULL:
        pytest.skip("only under `make soak`")


def is_small(parameters):
    topology = parameters.get("topology")
    return parameters.get("hosts", 0) <= 100 and not (topology and Path(topology).stat().st_size > 50_000)


@pytest.fixture
def start_lab(tmp_path):
    """Unless a test says which, a small lab is strict and its lost packets cost little, and a large one is plain."""
    labs = []

    def start(**parameters):
        if "strict" not in parameters and is_small(parameters):
            parameters = {"strict": True, "packet_timeout": 5, **parameters}
        labs.append(Lab(tmp_path / f"lab{len(labs)}", **parameters))
        return labs[-1]

    yield start
    for lab in labs:
        lab.stop()


@pytest.fixture
def start_tenant_site(start_lab, tmp_path):
    """Blue and green are isolated, in git and by default on the ports."""

    def start(partitions=TENANTS_FILE, **parameters):
        return Site(tmp_path / "site", start_lab(partitions=partitions, **parameters), **tenants())

    return start


@pytest.fixture
def manager(start_lab):
    """A master on six hosts, with no partitions file."""
    return start_lab().master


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
