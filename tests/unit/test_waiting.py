import os
from contextlib import ExitStack

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._system import waiting
from ansible_collections.ibfabric.core.plugins.module_utils._system.files import locked


@pytest.fixture
def warnings(monkeypatch):
    """Every wait counts as long."""
    said = []
    for name, value in {"LOG_EVERY_SECONDS": 0, "WARN_AFTER_SECONDS": 0, "warn": said.append, "_logs": []}.items():
        monkeypatch.setattr(waiting, name, value)
    return said


def test_wait_for_a_lock_is_logged_meanwhile_and_reported_afterwards(tmp_path, warnings):
    log = []
    with ExitStack() as other:
        other.enter_context(locked([tmp_path / "file"], 0))
        assert warnings == []
        waiting.log_waits_to(lambda line: (log.append(line), other.close()))
        with locked([tmp_path / "file"], 60):
            assert [line.partition(":")[0] for line in log] == [
                f"Waiting for the lock on {tmp_path}, held by process {os.getpid()}"
            ]
    assert [line.partition(" s ")[2] for line in warnings] == [
        f"for the lock on {tmp_path}, held by process {os.getpid()}."
    ]


def test_timeout_names_the_holder_and_is_no_warning_too(tmp_path, warnings):
    message = f"process {os.getpid()} has held the lock on {tmp_path}"
    with locked([tmp_path / "a"], 0), pytest.raises(FabricError, match=message), locked([tmp_path / "b"], 0.05):
        pass
    assert warnings == []
