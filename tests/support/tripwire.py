"""Runs internal_opensm, and sends SIGKILL at a chosen moment of its transaction.

A moment is a line of the code that writes and signals, reached by a chain of calls for the first time. Counting those
rather than seconds spreads kills over the steps and not over the waits, and works alike on a loaded machine.

Arguments: the function from whose first call to count, the moment, and the victim's process id (0 for the run itself).
The number of moments goes to standard error at the end.
"""

import atexit
import os
import runpy
import signal
import sys

from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon import running_state
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.files import journal
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.reconcile import transaction
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.sweep import sweep
from ansible_collections.ibfabric.core.plugins.module_utils._system import files

TRACED = {module.__file__ for module in (transaction, files, journal, running_state, sweep)}


def main(first_function, moment, victim):
    moments, is_counting = set(), False

    def on_call(frame, _event, _argument):
        nonlocal is_counting
        if frame.f_code.co_filename not in TRACED:
            return None
        is_counting = is_counting or frame.f_code.co_name == first_function
        return on_line if is_counting and frame.f_code.co_name != "read_file" else None

    def on_line(frame, _event, _argument):
        chain = []
        while frame:
            chain.append((frame.f_code.co_name, frame.f_lineno))
            frame = frame.f_back
        if tuple(chain) not in moments:
            if len(moments) == moment:
                os.kill(victim or os.getpid(), signal.SIGKILL)
            moments.add(tuple(chain))
        return on_line

    atexit.register(lambda: print(f"moments: {len(moments)}", file=sys.stderr))
    module = runpy.run_module("ansible_collections.ibfabric.core.plugins.modules.internal_opensm")
    del sys.argv[1:]  # A module would take them for its arguments.
    sys.settrace(on_call)
    module["main"]()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
