"""A virtualization dump in the layout of NVIDIA's OpenSM 5.17."""

from support.labs import host

VF, OTHER_VF = "0x02000000000000f1", "0x02000000000000f2"


def dump(*places):
    """Each place is a virtual port and the number of its host."""
    rows = [f"{host(0)},     0, {host(0)},   1, ACTIVE"]
    rows += [f"{host(number)},     {index}, {port},   1, ACTIVE" for index, (port, number) in enumerate(places, 1)]
    header = "PortGUID, Index, VPortGUID, VPortNum, State"
    return "\n".join(["# VIRTUALIZATION_SMDB, 1.4", "", "START_VPORTS", header, *rows, "END_VPORTS", ""])
