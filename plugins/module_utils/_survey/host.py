"""The manager or observer on which a survey runs. It need not have OpenSM."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from .._contract.request import FabricRequest
from .._info.fabric import Fabric, open_fabric
from .._info.local_port import PortAndKeys
from .._live.local_ports import local_ports
from .._live.mad import Access
from .._model.errors import located
from .._model.values import as_list, parse_guid
from .._opensm.daemon.access import access_through, given_key
from .._opensm.daemon.installation import Installation
from .._opensm.daemon.instance import Instance, find_instance
from .._opensm.daemon.port_choice import choose_port
from .._opensm.daemon.service import detect_packaging, packaged_config_file
from .._system.parameters import Parameters, optional_guid, optional_path

_SA_SECONDS = 5


@dataclass
class Host:
    params: Parameters = field(repr=False)
    request: FabricRequest

    @property
    def opensm(self) -> Installation:
        return Installation(self.params["executable"])

    @property
    def packaging(self) -> str:
        return detect_packaging() if self.params["packaging"] == "auto" else str(self.params["packaging"])

    @property
    def options(self) -> Parameters:
        """Those in git, keys included."""
        return self.params["options"] or {}

    @cached_property
    def instance(self) -> Instance:
        """A manager's OpenSM, whether it runs or not: the one that `apply` would take."""
        with located("option guid"):
            in_options = [parse_guid(guid) for guid in as_list(self.options.get("guid") or None)]
        return find_instance(
            self.opensm,
            optional_path(self.params["config_file"]),
            optional_guid(self.params, "port_guid") or next(iter(in_options), None),
            packaged_config_file(self.opensm, self.packaging),
            self.params["manage_service"],
        )

    @cached_property
    def access(self) -> Access:
        if self.request.is_manager:
            return self.instance.access
        port, _warnings = choose_port(local_ports(), optional_guid(self.params, "port_guid"), None, "opensm_port_guid")
        return access_through(port, None, {}, given_key("m_key", self.options.get("m_key")))

    def look(self) -> Fabric:
        """A fresh walk of the fabric. The SA is asked without a key, since the manager logs a wrong one."""
        return open_fabric(PortAndKeys(self.access, 0, False, ()), _SA_SECONDS)
