import pytest

from support.labs import Lab


def pytest_addoption(parser):
    parser.addoption("--cases", type=int, default=120, help="random cases to compare with real OpenSM")
    parser.addoption("--first-seed", type=int, default=0, help="the seed of the first of them")


@pytest.fixture
def start_lab(tmp_path):
    labs = []

    def start(**parameters):
        labs.append(Lab(tmp_path / f"lab{len(labs)}", **parameters))
        return labs[-1]

    yield start
    for lab in labs:
        lab.stop()


@pytest.fixture
def manager(start_lab):
    """A master on six hosts, with no partitions file."""
    return start_lab().master
