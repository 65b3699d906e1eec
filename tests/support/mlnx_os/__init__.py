"""An emulated MLNX-OS switch behind a real SSH server on loopback.

It follows the manual and published captures. Text for which there is no source goes through `invented`, and tests
turn that into noise to show that the driver does not depend on it.
"""

from support.mlnx_os.manager import EmbeddedManager
from support.mlnx_os.server import Switch, write_inventory
from support.mlnx_os.state import EDR, HDR, MODULAR, NDR

__all__ = ["EDR", "HDR", "MODULAR", "NDR", "EmbeddedManager", "Switch", "write_inventory"]
