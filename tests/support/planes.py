"""An XDR fabric, which no simulator has: as a dump, and as the answers of its agents."""

import struct

SWITCHES = [0xB00 + 0x20 * plane for plane in range(4)]
HOSTS = {"gpu1": 0xA10, "gpu2": 0xA20}
ASKS_EXTENDED = 1 << 31


def xdr_dump(without=()):
    """Two hosts on the four planes of one switch. `without` has the (host, plane) pairs whose link is down."""
    cables = [
        (name, guid, plane, switch, number)
        for number, (name, guid) in enumerate(HOSTS.items(), 1)
        for plane, switch in enumerate(SWITCHES, 1)
        if (name, plane) not in without
    ]
    lines = []
    for chip, own in enumerate(SWITCHES, 1):
        lines.append(f'Switch\t149 "S-{own:016x}"\t\t# "MF0;leaf1:Q3400_RA/U{chip}" enhanced port 0 lid {chip} lmc 0')
        for name, guid, plane, switch, number in cables:
            if switch == own:
                lines.append(f'[{number}]\t"H-{guid:016x}"[{plane}]({guid:x}) \t\t# "{name} mlx5_0" lid 9 1xXDR')
    for host, own in HOSTS.items():
        lines.append(f'\nCa\t4 "H-{own:016x}"\t\t# "{host} mlx5_0"')
        for _name, guid, plane, switch, number in cables:
            if guid == own:
                lines.append(f'[{plane}]({guid:x}) \t"S-{switch:016x}"[{number}]\t\t# lid 9 lmc 0 "leaf" lid 1 1xXDR')
    return "\n".join(lines) + "\n"


class Agents:
    """A channel from gpu1's first plane. Ports 3 and 4 chain the switch's chips.

    A port shows its extended speeds only when the modifier asks for them, and refuses that if it has none.
    """

    def __init__(self, extended=True):
        self.extended, self.written, self.cables = extended, [], {}
        for number, guid in enumerate(HOSTS.values(), 1):
            self.cables.update({(guid, plane): (switch, number) for plane, switch in enumerate(SWITCHES, 1)})
        self.cables.update({(a, 3): (b, 4) for a, b in zip(SWITCHES, SWITCHES[1:])})
        self.cables.update({far: near for near, far in self.cables.items()})

    def get_many(self, queries, *_patience):
        return [self.get(*query) for query in queries]

    def get(self, route, attribute, modifier=0):
        node, port = HOSTS["gpu1"], 1
        for number in route:
            node, port = self.cables[node, number]
        if attribute == 0x10:
            names = {guid: f"{name} mlx5_0" for name, guid in HOSTS.items()}
            return names.get(node, "MF0;leaf1:Q3400_RA/U1").encode().ljust(64, b"\0")
        if attribute == 0x11:
            return struct.pack(">2xBB8xQQH6xB27x", 2 if node in SWITCHES else 1, 4, node, node, 128, port)
        return self._port_info(node, modifier) if attribute == 0x15 else bytes(64)

    def set(self, route, attribute, modifier, value):
        self.written.append((modifier, value))

    def _port_info(self, node, modifier):
        if modifier & ASKS_EXTENDED and not self.extended:
            return None
        info, number = bytearray(64), modifier & 0xFF
        info[:8] = b"m_key-of"
        if self.extended and (number == 0 or node not in SWITCHES):
            info[22], info[60] = 0xC0, 0x18  # The capabilities: extended speeds, a second mask, and XDR in that.
        info[29:32] = 0x13, 0x13, 1  # 1x, 2x and 4x are enabled and supported, and 1x is active.
        info[32:36] = (0x74, 0x52, 0, 0x47) if (node, number) in self.cables else (0x71, 0x22, 0, 0x07)
        info[41] = 4 if node == HOSTS["gpu2"] else 5
        if modifier & ASKS_EXTENDED:
            info[56], info[62], info[63] = 0b0_01_01_001, 0x0C, 0x0C
        return bytes(info)
