"""All that the fabric's plan needs to know of one OpenSM. It changes nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._formats.opensm_conf import meaning, read_options
from ..._live.mad import Access, open_channel
from ..._live.observation import observe
from ..._model.errors import FabricError
from ..._model.option_facts import is_secret
from ..._model.options import Build, spell_options
from ..._system.files import checksum
from ..daemon.installation import Installation, access_through
from ..daemon.instance import Instance
from ..route_around.tasks import route_around_status
from .planning import plan_role
from .qos_status import qos_status
from .transaction import Transaction


def report_on_manager(opensm: Installation, params: Mapping[str, Any]) -> dict[str, Any]:
    plan = plan_role(opensm, params)
    instance, running = plan.instance, plan.instance.running
    as_it_is = {**params, "options": None, "priority": None, "partitions_file": None, "fabric": None}
    try:
        already_pending = plan_role(opensm, as_it_is).restart_reasons if plan.restart_reasons else []
    except FabricError:  # The file as it is may be one that only the plan mends.
        already_pending = []

    access = access_of(instance)
    answer = open_channel(access).manager() if running else None
    state = answer.state if answer else "unresponsive" if running else "stopped"
    partitions, options = plan.partitions.change, plan.options.change
    targets, detours = plan.request.fabric.route_around if plan.request.fabric else None, None
    if targets is not None:
        detours = route_around_status(opensm, instance.config_file, instance.port_guid, targets)
    return {
        "port_guid": instance.port_guid,
        "state": state,
        "config_file": str(instance.config_file),
        "partitions_file": str(partitions.path),
        "partitions": [
            None if text is None else text.decode("latin-1") for text in (partitions.before, partitions.after)
        ],
        "extra_keywords": list(opensm.dialect().extra_keywords),
        "options": [_comparable(text, opensm.build, params["salt"]) for text in (options.before, options.after)],
        "inexpressible_options": _inexpressible(options.before, opensm.build) if params["adopts"] else [],
        "allows_both_pkeys": bool(running and running.at_start("allow_both_pkeys") == "TRUE"),
        "role_result": {**Transaction(opensm, plan, {**params, "step": "plan"}).preview(), "diff": [], "warnings": []},
        "restart_reasons": plan.restart_reasons,
        "new_restart_reasons": [reason for reason in plan.restart_reasons if reason not in already_pending],
        "restart_obstacle": plan.launcher.obstacle,
        "warnings": plan.warnings,
        "qos": qos_status(plan, state == "master"),
        "detours": detours,
        **(observe(access) if state == "master" else {}),
    }


def access_of(instance: Instance) -> Access:
    return access_through(instance.running_port or instance.port_guid, instance.config_file, instance.running)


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
