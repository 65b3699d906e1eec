"""What a cable does when a port is disabled or enabled. ibsim only notes the port's new physical state."""

import re
import threading
from contextlib import contextmanager


def port_state(manager, path, number):
    return tuple(
        re.findall(r"(?m)^(?:Phys)?LinkState:\.+(\w+)", manager.tool("smpquery", "-D", "portinfo", path, str(number)))
    )


def switch_console(lab, command, switch, number):
    lab.command(f'{command} "S-{switch:016x}"[{number}]')


class Wires:
    """Ports are (switch GUID, directed route from the master, port number)."""

    def __init__(self, lab, *ports):
        self._lab, self._ports, self._dark = lab, ports, set()

    @contextmanager
    def reacting(self):
        stop = threading.Event()
        thread = threading.Thread(target=self._watch, args=[stop])
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _watch(self, stop):
        while not stop.wait(0.2):
            for port in self._ports:
                self._follow(port)

    def _follow(self, port):
        switch, path, number = port
        state = port_state(self._lab.master, path, number)
        if state[0] != "Down" and state[1] == "Disabled":  # OpenSM may have set it back to Initialize by now.
            switch_console(self._lab, "Unlink", switch, number)
            self._lab.master.tool("ibportstate", "-D", path, str(number), "disable")  # Unlink has reset that.
            self._dark.add(port)
        elif state == ("Down", "Polling") and port in self._dark:
            switch_console(self._lab, "ReLink", switch, number)
            self._dark.remove(port)
