"""The kernel refuses a transaction that it still holds, and may report its timeout late. ibsim does neither."""

import ctypes
import errno

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._live import exchange
from ansible_collections.ibfabric.core.plugins.module_utils._live.keys import Keys
from ansible_collections.ibfabric.core.plugins.module_utils._live.mad import PORT_INFO
from ansible_collections.ibfabric.core.plugins.module_utils._live.pipeline import Pipeline
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError

HEADER = 64


class Kernel:
    """libibumad before a device that answers only its try of this number. Timeouts come `late` seconds late."""

    def __init__(self, late, answered_try):
        self.late, self.answered_try = late, answered_try
        self.now, self.tries, self.held, self.due, self.status = 0, 0, None, 0, 0

    def umad_size(self):
        return HEADER

    def umad_set_addr(self, *arguments):
        return 0

    def umad_status(self, buffer):
        return self.status

    def umad_send(self, port, agent, buffer, size, timeout, retries):
        if self.held:
            ctypes.set_errno(errno.EINVAL)
            return -errno.EIO
        self.tries, self.held = self.tries + 1, buffer.raw
        self.status = 0 if self.tries == self.answered_try else errno.ETIMEDOUT
        self.due = self.now + (timeout / 1000 + self.late if self.status else 0)
        return 0

    def umad_recv(self, port, buffer, size, timeout):
        if self.due > self.now + timeout / 1000:
            self.now += timeout / 1000
            return -errno.ETIMEDOUT
        buffer.raw, self.held, self.now = self.held, None, self.due
        return 0

    def monotonic(self):
        return self.now


def ask(monkeypatch, kernel):
    monkeypatch.setattr(exchange, "library", lambda name: kernel)
    monkeypatch.setattr(exchange, "time", kernel)
    return Pipeline(0, 0).ask([((1,), PORT_INFO, 0)], Keys())[0]


@pytest.mark.parametrize("late", [0, 0.064, 0.08])
def test_timer_that_rounds_up_costs_no_try(monkeypatch, late):
    assert ask(monkeypatch, Kernel(late, answered_try=4)) == bytes(64)


@pytest.mark.parametrize(("answered_try", "answer"), [(2, bytes(64)), (None, None)], ids=["answers", "is silent"])
def test_busy_kernel_fails_nothing(monkeypatch, answered_try, answer):
    assert ask(monkeypatch, Kernel(0.5, answered_try)) == answer


def test_refused_first_try_is_still_an_error(monkeypatch):
    kernel = Kernel(0, None)
    kernel.held = b"another"
    with pytest.raises(FabricError, match="cannot send through the local InfiniBand port: Invalid argument"):
        ask(monkeypatch, kernel)
