"""A lab's cables and daemons in a person's hands. It keeps clear of what only the simulator cannot do."""

import os
import re
import signal
import subprocess
import time
from contextlib import suppress

from support.histories.daemons import command_line, threads
from support.histories.tables import GUIDS, HOSTS, LEAF_OF, LEAVES, MANAGER_HOSTS, SPINES
from support.labs import wait_until

LAB_OPTIONS = {
    "force_log_flush": True,
    "sweep_interval": 0,  # Every sweep then has a cause in the history.
    "sminfo_polling_timeout": 500,
    "polling_retry_number": 3,
}
_UPLINKS = (21, 22)
_STRANDED_SECONDS = 20


class MachineRoom:
    def __init__(self, lab, counts):
        self.lab, self.counts = lab, counts
        self.managers = dict(zip(MANAGER_HOSTS, lab.managers))
        self.cut_hosts, self.cut_leaf = set(), None

    def running(self):
        return [name for name, manager in self.managers.items() if command_line(manager)]

    def masters(self):
        return [name for name in self.running() if self.managers[name].state == "master"]

    def logs(self):
        return {name: manager.log for name, manager in self.managers.items()}

    def stalled_since(self, earlier_logs):
        """The managers that became master since then, and did not end their first sweep, as after a handover here."""
        terms = {name: log[len(earlier_logs[name]) :].split("Entering MASTER")[1:] for name, log in self.logs().items()}
        return [name for name in terms if any("SUBNET UP" not in term for term in terms[name])]

    def seen_from(self, name):
        """The ports to which cables lead from that manager's host."""
        is_cut_off = LEAF_OF[name] == self.cut_leaf
        switches = {self.cut_leaf} if is_cut_off else {*LEAVES, *SPINES} - {self.cut_leaf}
        return switches | {host for host in HOSTS if LEAF_OF[host] in switches and host not in self.cut_hosts}

    def toggle_cable(self, host):
        self.lab.console("ReLink" if host in self.cut_hosts else "Unlink", HOSTS.index(host))
        self.cut_hosts ^= {host}

    def cut_uplinks(self, leaf):
        self._uplinks("Unlink", leaf)
        self.cut_leaf = leaf

    def restore_uplinks(self):
        """One of two masters is down meanwhile, since a handover stalls in the simulator."""
        extra = {name: self.flags(name) for name in self.masters()[1:]}
        for name in extra:
            self.kill(name)
        self._uplinks("ReLink", self.cut_leaf)
        self.cut_leaf = None
        for name, flags in extra.items():
            self.settle()
            self.start(name, *flags)

    def flags(self, name):
        return command_line(self.managers[name])[3:]

    def kill(self, name):
        self.managers[name].stop("KILL")
        self.lab.free_dead_clients()

    def start(self, name, *flags):
        """Starts or restarts it. Whoever is master keeps the higher priority, so that nobody hands over."""
        manager, leaders = self.managers[name], [other for other in self.masters() if other != name]
        for other in leaders:
            self.write_option(other, "sm_priority", 1)
            self._signal_until(
                other, lambda other=other: "priority 1 " in self.managers[other].tool("sminfo", "-D", "0")
            )
        self.write_option(name, "sm_priority", 0 if leaders else 1)
        script = (manager.folder / "restart").read_text()
        assert script.count(" </dev/null") == 1
        script = script.replace(" </dev/null", ' "$@" </dev/null').replace('"${1:-TERM}"', "TERM")
        subprocess.run(["sh", "-c", script, "restart", *flags], check=True)
        wait_until(lambda: command_line(manager))

    def write_option(self, name, option, value):
        file = self.managers[name].options
        text = re.sub(rf"(?m)^{option} .*\n", "", file.read_text())
        if f"{option} {value}\n" not in file.read_text():
            file.write_text(f"{text}{option} {value}\n")

    def settle(self):
        """Waits until each part of the fabric that has a daemon has one master, which has swept and is idle."""
        self.lab.free_dead_clients()
        for name in self.running():
            os.kill(self.managers[name].pid, signal.SIGCONT)  # A restart that was killed leaves the other paused.
        if not self._has_settled():
            # A query that is lost in the simulator never times out, and its daemon waits for ever.
            self.counts["restarts of daemons that the simulator stranded"] += 1
            stranded = {name: self.flags(name) for name in self.running()}
            for name in stranded:
                self.kill(name)
            for name, flags in stranded.items():
                self.start(name, *flags)
                assert self._has_settled(), "the managers do not settle"
        self.await_idle()

    def await_idle(self):
        """Waits until no thread of the simulator or of a daemon has run between two looks."""
        pids = [(self.lab.folder / "ibsim.pid").read_text(), *(self.managers[name].pid for name in self.running())]

        def is_idle():
            first = threads(pids)
            time.sleep(0.03)
            return first == threads(pids) and all(state == "S" for state, *_switches in first)

        wait_until(is_idle, 60)

    def _has_settled(self):
        deadline = time.monotonic() + _STRANDED_SECONDS
        while not self._has_elected():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
        return all(self._sweeps(name) for name in self.masters() * 2)  # Index 0 can stay empty until a second sweep.

    def _has_elected(self):
        states = {name: self.managers[name].state for name in self.running()}
        parts = [sorted(str(states[other]) for other in states if other in self.seen_from(name)) for name in states]
        return all(part in (["master"], ["master", "standby"]) for part in parts)

    def _sweeps(self, name):
        """Whether a sweep began and ended from now on."""
        self.await_idle()
        earlier = self.managers[name].log.count("SUBNET UP")
        return self._signal_until(name, lambda: self.managers[name].log.count("SUBNET UP") > earlier)

    def _signal_until(self, name, condition):
        """Whether the condition came true in time. OpenSM can sit on one SIGHUP for ten seconds."""
        deadline, next_signal = time.monotonic() + _STRANDED_SECONDS, 0
        while not condition():
            if time.monotonic() > deadline:
                return False
            if time.monotonic() > next_signal:
                self.managers[name].wait_for_signals()
                with suppress(ProcessLookupError):
                    os.kill(self.managers[name].pid, signal.SIGHUP)
                next_signal = time.monotonic() + 1
            time.sleep(0.02)
        return True

    def _uplinks(self, command, leaf):
        for port in _UPLINKS:
            self.lab.command(f'{command} "S-{GUIDS[leaf]:016x}"[{port}]')
