"""What the fabric role does on a manager or an observer, besides running the opensm role."""

from __future__ import annotations

from ..._formats.attributes import Subnet
from ..._formats.fabric_request import FabricRequest
from ..._formats.topology_file import render_topology_file
from ..._live.discovery import discover_subnet
from ..._live.local_ports import local_ports
from ..._live.mad import Access, open_channel
from ..._live.observation import observe
from ..._live.switch_ports import SwitchPort
from ..._model.errors import FabricError, first_few, located
from ..._model.values import format_guid, parse_number
from ..._system.parameters import Parameters, Result, optional_guid
from ..daemon.installation import Installation
from ..daemon.instance import choose_port
from ..route_around.tasks import apply_route_around
from .manager_report import access_of, report_on_manager
from .plan import survey_instance

_ROLE_DEFAULTS = {"partitions": None, "files": None, "service_settings": None, "allow_restart": False}


def run_fabric_step(params: Parameters, check_mode: bool) -> Result:
    opensm, params = Installation(params["executable"]), {**_ROLE_DEFAULTS, **params}
    if params["step"] == "read":
        return {"changed": False, "manager": report_on_manager(opensm, params) if opensm.is_installed else None}
    if params["step"] == "route_around":
        instance, request = survey_instance(opensm, params).instance, FabricRequest.from_json(params["fabric"])
        daemon, targets = (instance.config_file, instance.port_guid), request.route_around or []
        return apply_route_around(opensm, *daemon, targets, params["allow_link_down"], params["timeout"])
    access = _access(opensm, params)
    if params["step"] == "observe":
        return {"changed": False, "observation": observe(access)}
    subnet = discover_subnet(access)
    if params["step"] == "walk":
        return {"changed": False, "topology": render_topology_file(subnet.topology), "silent": subnet.silent}
    return _disable_links(access, subnet, params["ports"], check_mode)


def _access(opensm: Installation, params: Parameters) -> Access:
    if params["is_observer"]:
        port, _warnings = choose_port(local_ports(), optional_guid(params, "port_guid"), None, set())
        with located("m_key"):
            return Access(port, parse_number((params["options"] or {}).get("m_key") or 0, 0, 2**64 - 1))
    return access_of(survey_instance(opensm, params).instance)


def _disable_links(access: Access, subnet: Subnet, ports: list[int], check_mode: bool) -> Result:
    """A port that is not on the fabric has no link to take down."""
    routes = {port: subnet.routes[port] for port in ports if len(subnet.routes.get(port, ())) > 1}
    channel = open_channel(access)
    failed = []
    for port, route in () if check_mode else routes.items():
        switch_port = SwitchPort(channel, route[:-1], route[-1])
        switch_port.disable()
        if not switch_port.reports_disabled():
            failed.append(port)
    if failed:
        raise FabricError(
            f"the switch ports of {first_few(map(format_guid, failed))} did not report themselves disabled."
        )
    cables, sockets = subnet.topology.cables(), subnet.topology.sockets()
    ends = [cables[sockets[port]].b for port in routes]
    return {
        "changed": bool(routes),
        "disabled": [f"port {end.number} of switch {format_guid(end.node)}" for end in ends],
    }
