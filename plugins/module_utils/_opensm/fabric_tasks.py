"""What the fabric role does on a manager, besides running the opensm role."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._formats.attributes import Survey
from .._formats.fabric_request import FabricRequest
from .._formats.opensm_conf import meaning, read_options
from .._formats.topology_file import render_topology_file
from .._live.discovery import survey_fabric
from .._live.mad import Access, open_channel
from .._model.errors import FabricError, first_few
from .._model.option_facts import is_secret
from .._model.options import Build, spell_options
from .._model.tables import Table
from .._model.values import DEFAULT_PKEY, format_guid
from .files import checksum
from .host import Host, access_through
from .role_plan import RolePlan, plan_role, survey_instance
from .verification import Verification

_ROLE_DEFAULTS = {"partitions": None, "files": None, "service_settings": None, "allow_restart": False}


def run_fabric_step(params: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    host, params = Host(params["executable"]), {**_ROLE_DEFAULTS, **params}
    if params["step"] == "read":
        return {"changed": False, "manager": _read_manager(host, params) if host.is_installed else None}
    instance = survey_instance(host, params).instance
    access = access_through(instance.port_guid, instance.config_file)
    survey = survey_fabric(access)
    if params["step"] == "walk":
        return {"changed": False, "topology": render_topology_file(survey.topology), "silent": survey.silent}
    return _disable_links(access, survey, params["ports"], check_mode)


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
        "inexpressible_options": _inexpressible(options.before, host.build),
        "restart_reasons": plan.restart_reasons,
        "new_restart_reasons": [reason for reason in plan.restart_reasons if reason not in already_pending],
        "restart_obstacle": plan.launcher.obstacle,
        "warnings": plan.warnings,
        **_look_at_fabric(access, plan, FabricRequest.from_json(params["fabric"]), state == "master"),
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


def _look_at_fabric(access: Access, plan: RolePlan, request: FabricRequest, is_master: bool) -> dict[str, Any]:
    survey = survey_fabric(access)
    with open_channel(access) as channel:
        answers = {port: channel.manager(survey.routes[port]) for port in survey.manager_ports if port in survey.routes}
    running, intent = plan.instance.running, request.intent()
    mismatches, other_tables = [], []
    if is_master and running:
        allow_both = running.at_start("allow_both_pkeys") == "TRUE"
        tables = Verification(
            access, survey, plan.partitions.after.predict(survey.ports.values(), access.port.guid, allow_both)
        )
        tables.read(survey.ports, deadline=float("inf"))
        other_tables = [[port, sorted(table.keys)] for port, table in tables.wrong.items() if table]
        owned = intent.managed_pkeys if intent and intent.managed_pkeys else None
        for port, actual in list(tables.wrong.items()):
            if (
                actual
                and owned
                and port not in request.quarantine
                and _owned_part(actual, owned) == _owned_part(tables.expected[port], owned)
            ):
                del tables.wrong[port]  # Another owner has written, and has yet to signal.
        mismatches = sorted(tables.wrong)
    return {
        "managers": [
            [port, answer.state, survey.ports[port].description] for port, answer in answers.items() if answer
        ],
        "ports": list(survey.ports) if is_master else [],
        "silent": survey.silent,
        "wrong_tables": mismatches,
        "other_tables": other_tables,  # The keys of every port that differs from the file, whoever owns them.
        "unenforced": [[port, sorted(directions)] for port, directions in survey.unenforced.items()],
    }


def _owned_part(table: Table, owned: frozenset[int]) -> tuple[int | None, set[int]]:
    """The default key is in slot 0 only until someone claims that."""
    pkey = table.index0 & DEFAULT_PKEY
    first = table.index0 if pkey == 0 or (pkey in owned and pkey != DEFAULT_PKEY) else None
    return first, {key for key in table.keys | table.overflow if key & DEFAULT_PKEY in owned}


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
