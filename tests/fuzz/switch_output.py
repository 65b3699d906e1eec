"""What must hold for anything that a switch prints, and for any list of ports."""

from contextlib import suppress
from types import SimpleNamespace

from ansible_collections.ibfabric.core.plugins.module_utils._lab.switch_hardware import HDR, MODULAR, NDR, port_names
from ansible_collections.ibfabric.core.plugins.module_utils._mlnx_os import output, partition_plan, ports
from ansible_collections.ibfabric.core.plugins.module_utils._mlnx_os.partition_text import read_partitions
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import Intent
from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator.configure import configure
from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator.show import show
from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator.state import Behaviour, Configuration, Partition
from ansible_collections.ibfabric.core.plugins.plugin_utils._mlnx_os.terminal import Screen

_OWN_PORT = 0x0002C90200B000FF
_OTHER_READERS = (
    output.read_version,
    output.read_chassis,
    output.read_profile,
    output.read_own_ports,
    output.read_has_unsaved_changes,
    output.is_whole_configuration,
)
_PORTS = {model: dict.fromkeys(tuple(map(int, name.split("/"))) for name in port_names(model)) for model in (HDR, NDR)}
PORT_LISTS = ["1/1-1/40", "1/9 - 1/11, IB1/2", "ib 1/02,1/1-2,", "ALL", "1/1/2-1/3/1", "1/32/1-2"]


def _switch(config, port_count=None, **behaviour):
    fixed = {"model": HDR, "guid": _OWN_PORT, "split_ready": True, "cabled": {"1/1"}, "routing": None, "invented": str}
    fixed["ports"] = port_names(HDR)[:port_count]
    return SimpleNamespace(running=config, behaviour=Behaviour(**behaviour), has_unsaved_changes=False, **fixed)


def _printed():
    config = Configuration(split={"1/2"}, shut_down={"1/2/1"})
    config.partitions["blue"] = Partition(0x10, True, "4K", {"ALL": "limited", "00:02:c9:03:00:a0:00:11": "full"})
    subjects = ("version", "inventory", "guids", "system profile", "interfaces ib", "configuration files")
    texts = [show(_switch(config, port_count=2), subject) for subject in subjects]
    return texts + [show(_switch(config, old_layout=is_old), "ib partition") for is_old in (False, True)]


OUTPUTS = [*_printed(), "\x1b[?1h\x1b=\rwrap \bped\r\n\r\x1b[K\x1b[?1l\x1b>\r* sw1 [pod: master] (config) # "]


def check_output(text):
    _check_terminal(text)
    for read in _OTHER_READERS:
        with suppress(FabricError):
            read(text)
    for model in (HDR, NDR, MODULAR):
        with suppress(FabricError):
            _check_interfaces(output.read_interfaces(text), ports.family_of(model))
    with suppress(FabricError):
        _check_partitions(read_partitions(text))


def check_port_list(text):
    """What is chosen exists, and is chosen again by its own names. It is refused if no model takes it."""
    chosen = {}
    for model, present in _PORTS.items():
        with suppress(FabricError):
            chosen[model] = ports.select_ports([text], present)
    for model, names in chosen.items():
        assert set(names) <= set(_PORTS[model])
        assert names or not text.replace(",", "").strip(), "a typo chose nothing"
        assert ports.select_ports(map(output.format_port, names), _PORTS[model]) == names
    if not chosen:
        ports.select_ports([text], _PORTS[HDR])


def _check_terminal(text):
    """It makes no difference where the network cuts the output."""
    whole, in_pieces = Screen(), Screen()
    whole.feed(text)
    for start in range(0, len(text), 7):
        in_pieces.feed(text[start : start + 7])
    assert (whole.lines, whole.last, whole.prompt()) == (in_pieces.lines, in_pieces.last, in_pieces.prompt())


def _check_interfaces(interfaces, family):
    """None is lost, or its live link would go unnoticed."""
    grouped = ports.group_ports(interfaces, family)
    assert sum(len(port.describe()["interfaces"]) for port in grouped.values()) == len(interfaces)


def _check_partitions(entries):
    """The commands that put them back after a reset are taken, and leave nothing to do."""
    own = frozenset({_OWN_PORT})
    if any(entry.name == "Default" and pkey != 0x7FFF for pkey, entry in entries.items()):
        return
    wanted = partition_plan.plan_for_switch(partition_plan.meaning_of(entries, own), Intent([]), own)[0]
    shell = SimpleNamespace(switch=_switch(Configuration()), ask=lambda question: "yes")
    for command in partition_plan.commands_towards(partition_plan.FACTORY_ENTRIES, wanted, own):
        assert configure(shell, command), command
    assert partition_plan.commands_towards(read_partitions(show(shell.switch, "ib partition")), wanted, own) == []
