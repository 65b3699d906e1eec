"""Splits and unsplits ports, and leaves each as enabled or shut down as it was."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._model.errors import FabricError, first_few
from .output import PortName, format_port, read_chassis, read_interfaces, read_profile
from .ports import Port, admin_command, group_ports, require_family, split_command, wanted_splits
from .shell import RefusedError, Shell
from .unfinished import unfinished_change
from .writer import Writer


class SplitChange:
    """A switch cannot say who shut a port down. So a record on the controller says how each port was before a change,
    until that is finished. The next run mends what an interrupted one left, and enables nothing else.
    """

    def __init__(self, shell: Shell, split: Iterable[object], unsplit: Iterable[object]) -> None:
        self._shell = shell
        self._chassis = read_chassis(shell.show("show inventory"))
        self._family = require_family(self._chassis.model)
        self._read_ports()
        self._wanted = wanted_splits(split, unsplit, self._ports)
        self._was_split = {name: self._ports[name].is_split for name in self._wanted}
        self.needs_reset = any(self._wanted[port.name] for port in self._differing()) and not self._is_split_ready()
        self.links_to_drop = [
            format_port(interface.name)
            for port in self._differing()
            for interface in port.interfaces
            if interface.is_live
        ]

        self._begun: set[PortName] = set()
        self._unfinished = unfinished_change(shell, "ports")
        self._noted: dict[str, bool] = self._unfinished.read()
        self._was_shut_down = {format_port(port.name): port.is_shut_down for port in self._differing()} | {
            name: self._noted[name] for name in map(format_port, self._wanted) if name in self._noted
        }

    def commands(self) -> list[str]:
        """The commands that are expected. New interfaces are taken to come up enabled. `carry_out` looks."""
        differing = self._differing()
        return [
            *(split_command(self._family, port.name, self._wanted[port.name]) for port in differing),
            *(
                admin_command(interface, True)
                for port in differing
                if self._was_shut_down[format_port(port.name)]
                for interface in port.interface_names(not port.is_split)
            ),
            *self._admin_commands(name for name in self._wanted if self._ports[name] not in differing),
        ]

    def read_after_reset(self) -> None:
        if (chassis := read_chassis(self._shell.show("show inventory"))) != self._chassis:
            raise FabricError(
                f"after the reset of {self._chassis.serial}, another switch answers at its address: {chassis.serial}. "
                "That one was not changed. Connect to the switch's own address, not to an SM-HA group's virtual one."
            )
        if not self._is_split_ready():
            raise FabricError("the switch is back, but `show system profile` does not say that it is split-ready.")
        self._read_ports()

    def carry_out(self, writer: Writer) -> None:
        if not self._was_shut_down:
            return
        self._unfinished.write({**self._noted, **self._was_shut_down})
        try:
            for port in self._differing():
                self._change(port, writer)
            self._settle(writer)
        except FabricError as error:
            try:
                self._settle(writer)
            except FabricError:
                error.args = (f"{error} Ports may be left shut down. The next run from this controller enables them.",)
            raise error from None
        if unchanged := [format_port(port.name) for port in self._differing()]:
            raise FabricError(f"the switch took the commands, but shows {first_few(unchanged)} as before.")

    def warnings(self) -> list[str]:
        down = [
            format_port(interface.name)
            for name in self._wanted
            for interface in self._ports[name].interfaces
            if interface.is_shut_down and self._was_shut_down.get(format_port(name), True)
        ]
        return [f"Shut down before this run, and left so: {first_few(down)}."] if down else []

    def result(self) -> dict[str, Any]:
        after = dict(sorted(self._wanted.items()))
        return {
            "ports": [
                {"name": format_port(name), "split": split, "interfaces": self._ports[name].interface_names(split)}
                for name, split in after.items()
            ]
        }

    def states(self) -> tuple[dict[str, Any], ...]:
        return tuple(
            {f"port {format_port(name)}": "split" if split else "unsplit" for name, split in side.items()}
            for side in (self._was_split, self._wanted)
        )

    def _change(self, port: Port, writer: Writer) -> None:
        command = split_command(self._family, port.name, not port.is_split)
        try:
            writer.send([command])
        except RefusedError:
            # A QM8700 has been seen to split a live port with `force`, but the manual shuts it down first.
            enabled = [format_port(interface.name) for interface in port.interfaces if not interface.is_shut_down]
            if not enabled:
                raise
            self._begun.add(port.name)
            writer.send([*(admin_command(interface, True) for interface in enabled), command])

    def _settle(self, writer: Writer) -> None:
        self._read_ports()
        if commands := self._admin_commands(self._wanted):
            writer.send(commands)
            self._read_ports()
            if left := self._admin_commands(self._wanted):
                raise FabricError(f"the switch took `{left[0]}`, but shows the port as before.")
        if others := {name: down for name, down in self._noted.items() if name not in self._was_shut_down}:
            self._unfinished.write(others)
        else:
            self._unfinished.close()

    def _admin_commands(self, names: Iterable[PortName]) -> list[str]:
        commands = []
        for port in filter(None, map(self._ports.get, names)):
            down = self._was_shut_down.get(format_port(port.name))
            # Of a port that still waits for its change, one half may be shut down on purpose.
            is_ours = port.is_split == self._wanted[port.name] or port.is_shut_down or port.name in self._begun
            if down is not None and is_ours:
                wrong = [interface for interface in port.interfaces if interface.is_shut_down != down]
                commands += [admin_command(format_port(interface.name), down) for interface in wrong]
        return commands

    def _differing(self) -> list[Port]:
        if missing := [format_port(name) for name in self._wanted if name not in self._ports]:
            raise FabricError(f"the switch no longer shows {first_few(missing)}.")
        return [self._ports[name] for name, split in self._wanted.items() if self._ports[name].is_split != split]

    def _is_split_ready(self) -> bool:
        return read_profile(self._shell.show("show system profile"))[1]

    def _read_ports(self) -> None:
        self._ports = group_ports(read_interfaces(self._shell.show("show interfaces ib")), self._family)
