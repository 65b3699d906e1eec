"""The manager or observer on which a survey runs. It need not have OpenSM."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from .._contract.request import FabricRequest
from .._info.fabric import Fabric, open_fabric
from .._info.local_port import PortAndKeys
from .._live.local_ports import local_ports
from .._live.mad import Access
from .._live.own_protection import is_known_to_be_protected
from .._model.errors import FabricError, located
from .._model.values import as_list, parse_guid
from .._opensm.daemon.access import NO_KEYS, access_of_observer, given_key, require_own_key
from .._opensm.daemon.installation import Installation
from .._opensm.daemon.instance import Instance, find_instance
from .._opensm.daemon.port_choice import choose_port
from .._opensm.daemon.port_keys import keys_last_loaded
from .._opensm.daemon.service import detect_packaging, packaged_config_file
from .._system.parameters import Parameters, optional_guid, optional_path

_SA_SECONDS = 5


@dataclass
class Host:
    params: Parameters = field(repr=False)
    request: FabricRequest
    warnings: list[str] = field(default_factory=list)  # About the port that was chosen.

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
        """Fails with the cause NO_KEYS where the first packet would have a wrong key."""
        if self.request.is_manager:
            self.warnings = list(self.instance.warnings)
            if self._may_have_missed_a_key_change:
                raise FabricError(
                    "this manager is not master and has another m_key than git, so it cannot be sure of the ports' "
                    "M_Key. Run apply.",
                    cause=NO_KEYS,
                )
            access, is_told = require_own_key(self.instance.access), self.instance.running is not None
        else:
            asked = optional_guid(self.params, "port_guid")
            port, self.warnings = choose_port(local_ports(), asked, None, "opensm_port_guid")
            access, is_told = access_of_observer(port, self.options), self.options.get("m_key") is not None
        if not is_told and not access.keys().at(()) and is_known_to_be_protected(access.port):
            mend = "Start OpenSM with it." if self.request.is_manager else "Give it as m_key in fabric_opensm."
            raise FabricError(
                f"the ports are protected, and this host does not have their M_Key. {mend}", cause=NO_KEYS
            )
        return access

    @property
    def _may_have_missed_a_key_change(self) -> bool:
        """Git may be ahead of the whole fabric instead. Only a packet would tell, and the master needs none."""
        instance, in_git = self.instance, given_key("m_key", self.options.get("m_key"))
        own = keys_last_loaded(instance.running, instance.configured)
        if instance.port.is_masters or in_git in (None, own.m_key):
            return False
        return own.protects or is_known_to_be_protected(instance.port)

    def look(self) -> Fabric:
        """A fresh walk of the fabric. The SA is asked without a key, since the manager logs a wrong one."""
        return open_fabric(PortAndKeys(self.access, 0, False, ()), _SA_SECONDS)
