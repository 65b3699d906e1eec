"""ibsim's switches cannot enforce partitions. So its replies are recorded, and given a real switch's bits."""

import pickle

from ansible_collections.ibfabric.core.plugins.module_utils._formats.attributes import subnet_of
from support.labs import host
from support.modules import COLLECTIONS
from support.sites import TENANTS_FILE, Site, tenants

RECORDER = """
import pickle
from ansible_collections.ibfabric.core.plugins.module_utils._live import discovery, local_ports, mad
with open("replies", "wb") as file:
    pickle.dump(discovery.collect_replies(mad.Access(local_ports.local_ports()[0])), file)
"""
# As the manager's sitecustomize.py, it has every module decode the recorded replies in place of the simulator's.
PLAYER = """
import builtins, pickle

def importing(*arguments, real_import=builtins.__import__, **keywords):
    module = real_import(*arguments, **keywords)
    if module.__name__.endswith("_formats.attributes") and hasattr(module, "subnet_of"):
        builtins.__import__, decode = real_import, module.subnet_of
        with open("replies", "rb") as file:
            nodes, ports = pickle.load(file)
        module.subnet_of = lambda _nodes, _ports, *others: decode(nodes, ports, *others)
    return module

builtins.__import__ = importing
"""
CAN_ENFORCE_BOTH, ENFORCES_IN, ENFORCES_BOTH = 0xC0, 0x08, 0x0C


def with_byte(reply, offset, bits):
    return reply[:offset] + bytes([reply[offset] | bits]) + reply[offset + 1 :]


def decoded_by_libibmad(manager, function, reply):
    script = (
        "import ctypes; text = ctypes.create_string_buffer(4096); "
        f"ctypes.CDLL('libibmad.so.5').{function}(text, 4096, {reply!r}, 64); print(text.value.decode())"
    )
    return manager.tool(manager.folder / "python", "-c", script).replace(".", "")


def test_switch_port_that_can_enforce_and_does_not(start_lab, tmp_path):
    site = Site(tmp_path / "site", start_lab(partitions=TENANTS_FILE), **tenants())
    master = site.lab.master
    master.tool("env", f"PYTHONPATH={COLLECTIONS}", master.folder / "python", "-c", RECORDER)
    nodes, ports = pickle.loads((master.folder / "replies").read_bytes())
    assert subnet_of(nodes, ports, int(host(0), 16)).unenforced == {}

    lax = next(port.far_end for port in ports.values() if port.guid == int(host(3), 16))
    nodes = {
        guid: node._replace(switch_info=with_byte(node.switch_info, 16, CAN_ENFORCE_BOTH))
        for guid, node in nodes.items()
    }
    ports = {
        socket: port._replace(port_info=with_byte(port.port_info, 43, ENFORCES_IN if socket == lax else ENFORCES_BOTH))
        for socket, port in ports.items()
    }
    assert "InboundPartEnf:1\nOutboundPartEnf:1" in decoded_by_libibmad(
        master, "mad_dump_switchinfo", nodes[lax.node].switch_info
    )
    assert "PartEnforceInb:1\nPartEnforceOutb:0" in decoded_by_libibmad(
        master, "mad_dump_portinfo", ports[lax].port_info
    )

    (master.folder / "replies").write_bytes(pickle.dumps((nodes, ports)))
    (tmp_path / "sitecustomize.py").write_text(PLAYER)
    python = master.folder / "python"
    python.write_text(python.read_text().replace("exec ", f"PYTHONPATH={tmp_path} exec "))
    site.fail("verify", r"^enforcement: the switch ports of node0003 can enforce partitions")
