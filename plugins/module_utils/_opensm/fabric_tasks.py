"""What the fabric role does on a manager or an observer, besides running the opensm role."""

from __future__ import annotations

from .._formats.attributes import Survey
from .._formats.fabric_request import FabricRequest
from .._formats.topology_file import render_topology_file
from .._live.discovery import survey_fabric
from .._live.local_ports import local_ports
from .._live.mad import Access, open_channel
from .._live.observation import observe
from .._live.switch_ports import SwitchPort
from .._model.errors import FabricError, first_few, located
from .._model.values import format_guid, parse_number
from .._system.parameters import Parameters, Result, optional_guid
from .host import Host
from .instance import choose_port
from .manager_report import access_of, report_on_manager
from .role_survey import survey_instance
from .route_around.tasks import apply_route_around

_ROLE_DEFAULTS = {"partitions": None, "files": None, "service_settings": None, "allow_restart": False}


def run_fabric_step(params: Parameters, check_mode: bool) -> Result:
    host, params = Host(params["executable"]), {**_ROLE_DEFAULTS, **params}
    if params["step"] == "read":
        return {"changed": False, "manager": report_on_manager(host, params) if host.is_installed else None}
    if params["step"] == "route_around":
        instance, request = survey_instance(host, params).instance, FabricRequest.from_json(params["fabric"])
        daemon, targets = (instance.config_file, instance.port_guid), request.route_around or []
        return apply_route_around(host, *daemon, targets, params["allow_link_down"], params["timeout"])
    access = _access(host, params)
    if params["step"] == "observe":
        return {"changed": False, "observation": observe(access)}
    survey = survey_fabric(access)
    if params["step"] == "walk":
        return {"changed": False, "topology": render_topology_file(survey.topology), "silent": survey.silent}
    return _disable_links(access, survey, params["ports"], check_mode)


def _access(host: Host, params: Parameters) -> Access:
    if params["is_observer"]:
        port, _warnings = choose_port(local_ports(), optional_guid(params, "port_guid"), None, set())
        with located("m_key"):
            return Access(port, parse_number((params["options"] or {}).get("m_key") or 0, 0, 2**64 - 1))
    return access_of(survey_instance(host, params).instance)


def _disable_links(access: Access, survey: Survey, ports: list[int], check_mode: bool) -> Result:
    """A port that is not on the fabric has no link to take down."""
    routes = {port: survey.routes[port] for port in ports if len(survey.routes.get(port, ())) > 1}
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
    cables, sockets = survey.topology.cables(), survey.topology.sockets()
    ends = [cables[sockets[port]].b for port in routes]
    return {
        "changed": bool(routes),
        "disabled": [f"port {end.number} of switch {format_guid(end.node)}" for end in ends],
    }
