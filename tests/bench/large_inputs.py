"""`validate` and `ib_partition` on inputs far beyond today's fabrics."""

import sys

from bench.measuring import cost_of_playbook, in_turns, row, write_play

from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import (
    ADAPTER,
    SWITCH,
    Link,
    Node,
    PortName,
    Socket,
    Topology,
)
from support.labs import DEFAULT_RULE, host
from support.sites import Site
from support.tenancy import Tenancy

_LOCAL = ("-i", "localhost,", "-c", "local", "-e", f"ansible_python_interpreter={sys.executable}")


def _fabric_of(ports):
    """Hosts of eight adapters on leaves of 40 ports, each leaf with 20 uplinks: as many cables as a real one."""
    topology = Topology()
    for number in range(ports):
        guid, leaf, spine = int(host(number), 16), 0x2C90200B00000 + number // 20, 0x2C90200C00000 + number // 40
        name = topology.names[guid] = PortName(f"gpu{number // 8:05d}", f"mlx5_{number % 8}")
        topology.nodes[guid - 1] = Node(guid - 1, ADAPTER, f"{name.host} {name.device}", 1, {1: guid})
        for switch in (leaf, spine):
            topology.nodes.setdefault(switch, Node(switch, SWITCH, f"switch{switch & 0xFFFFFF:x}", 40, {0: switch}))
        topology.links.append(Link(Socket(guid - 1, 1), Socket(leaf, 1 + number % 20), "4xNDR"))
        topology.links.append(Link(Socket(leaf, 21 + number % 20), Socket(spine, 1 + number % 40), "4xNDR"))
    return topology


def compare_validate(folder, options):
    def validation(ports, partitions):
        topology = _fabric_of(ports)
        tenancy = Tenancy(topology, partitions)
        site = Site(folder / str(ports), topology=topology, **tenancy.variables())
        site.host_variables["sm"]["opensm_port_guid"] = tenancy.manager_ports[0]
        inventory = site.write_inventory()
        return lambda: cost_of_playbook("-i", inventory, "ibfabric.core.validate")

    one_task = write_play(folder / "ping.yml", {"ping": {}})
    sides = (lambda: cost_of_playbook(*_LOCAL, one_task), validation(40_000, 1000), validation(4000, 100))
    floor, large, tenth = in_turns(options.runs, *sides)
    yield row("validate of 40,000 ports, to a one-task playbook", large.seconds, floor.seconds, at_most=6)
    yield row("its memory, to 500 MB", large.megabytes, 500, "MB", at_most=1)
    yield row("its time, to a tenth of the size", large.seconds, tenth.seconds, at_most=12)
    yield row("its memory, to a tenth of the size", large.megabytes, tenth.megabytes, "MB", at_most=12)


def compare_edit(folder, options):
    path = folder / "partitions.conf"
    task = {"path": str(path), "pkey": "0x10", "members_mode": "add", "members": {"full": [host(200_000)]}}
    play = write_play(folder / "add.yml", {"ibfabric.core.ib_partition": task})

    def adding_to(partitions, size):
        text = DEFAULT_RULE + "".join(
            f"t{n}={0x10 + n:#x}, defmember=full :\n" + ",\n".join(map(host, range(n * size, (n + 1) * size))) + ";\n"
            for n in range(partitions)
        )

        def run():
            path.write_text(text)
            return cost_of_playbook(*_LOCAL, play)

        return run

    small, few, many = in_turns(options.runs, adding_to(2, 5), adding_to(10, 10_000), adding_to(1000, 100))
    for shape, large in (("10", few), ("1,000", many)):
        work = f"ib_partition on 100,000 members in {shape} partitions, to a small file"
        yield row(work, large.seconds, small.seconds, at_most=3)
