"""The collection's emulated switch, with a record of what it is sent, and with faults to inject."""

from ansible_collections.ibfabric.core.plugins.module_utils._lab.switch_hardware import EDR, HDR, MODULAR, NDR
from support.mlnx_os.faults import Faults
from support.mlnx_os.switch import PASSWORD, EmbeddedManager, Switch, write_inventory

__all__ = ["EDR", "HDR", "MODULAR", "NDR", "PASSWORD", "EmbeddedManager", "Faults", "Switch", "write_inventory"]
