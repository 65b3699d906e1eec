"""What the fabric role does on a manager, besides running the opensm role."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._formats.attributes import Survey
from .._formats.fabric_request import FabricRequest
from .._formats.opensm_conf import meaning, read_options
from .._formats.topology_file import render_topology_file
from .._live.discovery import survey_fabric
from .._live.local_ports import local_ports
from .._live.mad import Access, open_channel
from .._live.observation import observe
from .._model.errors import FabricError, first_few, located
from .._model.option_facts import is_secret
from .._model.options import Build, spell_options
from .._model.values import format_guid, parse_number
from .files import checksum
from .host import Host, access_through
from .instance import choose_port
from .qos_status import qos_status
from .role_plan import plan_role, survey_instance
from .route_around.tasks import apply_route_around, route_around_status
from .tasks import optional_guid
from .transaction import Transaction

_ROLE_DEFAULTS = {"partitions": None, "files": None, "service_settings": None, "allow_restart": False}


def run_fabric_step(params: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    host, params = Host(params["executable"]), {**_ROLE_DEFAULTS, **params}
    if params["step"] == "read":
        return {"changed": False, "manager": _read_manager(host, params) if host.is_installed else None}
    if params["step"] == "route_around":
        instance, targets = (
            survey_instance(host, params).instance,
            FabricRequest.from_json(params["fabric"]).route_around,
        )
        daemon = (instance.config_file, instance.port_guid)
        return apply_route_around(host, *daemon, targets or [], params["allow_link_down"], params["timeout"])
    access = _access(host, params)
    if params["step"] == "observe":
        return {"changed": False, "observation": observe(access)}
    survey = survey_fabric(access)
    if params["step"] == "walk":
        return {"changed": False, "topology": render_topology_file(survey.topology), "silent": survey.silent}
    return _disable_links(access, survey, params["ports"], check_mode)


def _access(host: Host, params: Mapping[str, Any]) -> Access:
    if params["is_observer"]:
        port, _warnings = choose_port(local_ports(), optional_guid(params, "port_guid"), None, set())
        with located("m_key"):
            return Access(port, parse_number((params["options"] or {}).get("m_key") or 0, 0, 2**64 - 1))
    instance = survey_instance(host, params).instance
    return access_through(instance.running_port or instance.port_guid, instance.config_file)


def _read_manager(host: Host, params: Mapping[str, Any]) -> dict[str, Any]:
    plan = plan_role(host, params)
    instance, running = plan.instance, plan.instance.running
    as_it_is = {**params, "options": None, "priority": None, "partitions_file": None, "fabric": None}
    try:
        already_pending = plan_role(host, as_it_is).restart_reasons if plan.restart_reasons else []
    except FabricError:  # The file as it is may be one that only the plan mends.
        already_pending = []

    access = access_through(instance.running_port or instance.port_guid, instance.config_file)
    with open_channel(access) as channel:
        answer = channel.manager() if running else None
    state = answer.state if answer else "unresponsive" if running else "stopped"
    partitions, options = plan.partitions.change, plan.options.change
    targets = plan.request.fabric.route_around if plan.request.fabric else None
    return {
        "port_guid": instance.port_guid,
        "state": state,
        "config_file": str(instance.config_file),
        "partitions_file": str(partitions.path),
        "partitions": [
            None if text is None else text.decode("latin-1") for text in (partitions.before, partitions.after)
        ],
        "extra_keywords": list(host.dialect().extra_keywords),
        "options": [_comparable(text, host.build, params["salt"]) for text in (options.before, options.after)],
        "inexpressible_options": _inexpressible(options.before, host.build) if params["adopts"] else [],
        "allows_both_pkeys": bool(running and running.at_start("allow_both_pkeys") == "TRUE"),
        "has_work": Transaction(host, plan, params).preview()["changed"],
        "restart_reasons": plan.restart_reasons,
        "new_restart_reasons": [reason for reason in plan.restart_reasons if reason not in already_pending],
        "restart_obstacle": plan.launcher.obstacle,
        "warnings": plan.warnings,
        "qos": qos_status(plan, state == "master"),
        "detours": None
        if targets is None
        else route_around_status(host, instance.config_file, instance.port_guid, targets),
        **(observe(access) if state == "master" else {}),
    }


def _comparable(content: bytes | None, build: Build, salt: str) -> dict[str, str]:
    """The options that differ from the build's defaults, in one spelling. Keys become salted digests."""
    options, comparable = read_options(content), {}
    for name in options.keys() & build.defaults.keys():
        value = meaning(name, options, build)
        if value != meaning(name, {}, build):
            spelled = (
                str(value).upper()
                if isinstance(value, bool)
                else ",".join(value)
                if isinstance(value, list)
                else str(value)
            )
            comparable[name] = checksum(f"{salt}{value}".encode()) if is_secret(name) else spelled
    return comparable


def _inexpressible(content: bytes | None, build: Build) -> list[str]:
    """The lines whose values `opensm_config` would refuse."""
    options, problems = read_options(content), []
    lines = [line.split()[:1] for line in (content or b"").decode("utf-8", "replace").split("\n")]
    for name, value in _comparable(content, build, "").items():
        try:
            if not is_secret(name) and name != "guid":
                spell_options({name: options[name].split("\n") if "\n" in value else value}, build)
        except FabricError as error:
            problems.append(f"line {len(lines) - lines[::-1].index([name])}: {error}")
    return problems


def _disable_links(access: Access, survey: Survey, ports: list[int], check_mode: bool) -> dict[str, Any]:
    """A port that is not on the fabric has no link to take down."""
    routes = {port: survey.routes[port] for port in ports if len(survey.routes.get(port, ())) > 1}
    with open_channel(access) as channel:
        failed = [
            port
            for port, route in routes.items()
            if not (check_mode or channel.disable_switch_port(route[:-1], route[-1]))
        ]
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
