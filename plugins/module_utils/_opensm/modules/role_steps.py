"""The steps of the role opensm: its plan and its transaction, and reading the fabric.

A target compiles every file that a call imports, so a step imports for itself what a plan can do without.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ansible.module_utils.common.warnings import warn

from ..._contract.change import Area, Stage, items_in
from ..._contract.host_plan import MASTER
from ..._contract.port_tables import PortTables
from ..._contract.request import FabricRequest
from ..._contract.wire import to_json
from ..._live.discovery import discover_subnet
from ..._live.local_ports import local_ports
from ..._live.mad import Access
from ..._live.port_tables import read_port_tables
from ..._model.errors import FabricError
from ..._model.topology import Socket
from ..._model.values import parse_guid
from ..._system.files import clear_staged_own_files, locked, make_folders, read_file, real_path
from ..._system.parameters import Parameters, Result, optional_guid, optional_path
from ..daemon.access import access_of_observer
from ..daemon.installation import Installation
from ..daemon.packages import has_libraries, install_with_dnf, needs_dnf_command, unconfirmed_packages, uses_apt
from ..daemon.port_choice import choose_port
from ..reconcile.changes import require_as_planned
from ..reconcile.holds import require_no_new_holds, write_holds
from ..reconcile.host_plan import host_plan
from ..reconcile.plan import empty_plan
from ..reconcile.planning import files_of_role, plan_role
from ..reconcile.preview import Preview
from ..reconcile.request import RoleRequest


def run_role_step(params: Parameters, check_mode: bool) -> Result:
    opensm, fabric = Installation(params["executable"]), FabricRequest.of(params)
    if params["step"] == "read_ports":
        return {"changed": False, "port_tables": to_json(_port_tables(opensm, params, fabric))}
    if params["step"] == "note_routes":
        return _note_routes(opensm, params, fabric)
    if params["step"] == "prove_routes":
        return _prove_routes(opensm, params, fabric, check_mode)
    if params["step"] in ("try_dnf", "run_dnf"):
        return {"changed": install_with_dnf(params["packages"], check_mode or params["step"] == "try_dnf")}
    if params["step"] == "read_keys":
        from ..reconcile.key_steps import sealed_cache

        plan = plan_role(opensm, RoleRequest(params, opensm.build, fabric))
        return {"changed": False, "sealed": sealed_cache(plan)}
    if params["step"] == "go_back":
        return _go_back(opensm, params, fabric)
    if params["step"] == "discover":
        from ..._formats.topology_file import render_topology_file

        subnet = discover_subnet(_access(opensm, params, fabric))
        return {"changed": False, "topology": render_topology_file(subnet.topology), "silent": subnet.silent}
    return _plan_or_apply(opensm, params, fabric, check_mode)


def _plan_or_apply(opensm: Installation, params: Parameters, fabric: FabricRequest | None, check_mode: bool) -> Result:
    if params["step"] == "apply" and fabric and fabric.plans_afterwards:
        return {**_apply(opensm, params, fabric, check_mode), "last_plan": _plan_afterwards(opensm, params, fabric)}

    packages = _packages(opensm, params)
    if packages and (params["step"] == "apply" or not packages["can_plan"]):
        return {"changed": False, "packages": packages}
    if params["step"] == "apply":
        return _apply(opensm, params, fabric, check_mode)
    plan = plan_role(opensm, RoleRequest(params, opensm.build, fabric))
    planned = to_json(host_plan(opensm, plan, fabric or FabricRequest()))
    return {**Preview(plan).result(), "diff": [], "plan": planned, "packages": packages}


def _plan_afterwards(opensm: Installation, params: Parameters, fabric: FabricRequest) -> str | None:
    """The host's plan, made afresh. None where that fails or needs the controller, which then asks for it by itself."""
    asked = replace(fabric, run_id="", stage=None, planned=(), plans_afterwards=False)
    try:
        if _packages(opensm, params):
            return None
        plan = plan_role(opensm, RoleRequest({**params, "step": "plan"}, opensm.build, asked))
        return to_json(host_plan(opensm, plan, asked))
    except FabricError:
        return None


def _port_tables(opensm: Installation, params: Parameters, fabric: FabricRequest | None) -> PortTables:
    access = _access(opensm, params, fabric)
    subnet = discover_subnet(access, known_silent={Socket(*each) for each in fabric.known_silent} if fabric else ())
    read = read_port_tables(access, subnet)
    if fabric and fabric.reads_routes and any(manager.state == MASTER for manager in read.managers):
        from ..sweep.routing import settled_routes

        return replace(read, routes=settled_routes(access, params["timeout"], subnet=subnet).routes)
    return read


def _note_routes(opensm: Installation, params: Parameters, fabric: FabricRequest | None) -> Result:
    from ..sweep.routing import RouteProof

    access, asked = _access(opensm, params, fabric), fabric or FabricRequest()
    instance = empty_plan(opensm, RoleRequest(params, opensm.build, fabric)).instance if asked.is_manager else None
    config_file = instance.config_file if instance and instance.running else None
    before = RouteProof.before_change(access, config_file, asked.allows_route_gaps)
    return {"changed": False, "routes_before": to_json(before)}


def _prove_routes(opensm: Installation, params: Parameters, fabric: FabricRequest | None, check_mode: bool) -> Result:
    from ..reconcile.extra_sweep import sweep_if_master
    from ..sweep.routing import RouteProof

    access, asked = _access(opensm, params, fabric), fabric or FabricRequest()

    def sweep() -> None:
        if asked.is_manager and not check_mode:
            request = RoleRequest(params, opensm.build, fabric)
            sweep_if_master(opensm, request, list(filter(_has_folder, files_of_role(opensm, request))))

    proof = RouteProof.from_json(asked.routes_before)
    return {"changed": False, **proof.confirm(access, params["timeout"], sweep=sweep)}


def _go_back(opensm: Installation, params: Parameters, fabric: FabricRequest | None) -> Result:
    from ..reconcile.undo import go_back

    request = RoleRequest(params, opensm.build, fabric)
    with locked(filter(_has_folder, files_of_role(opensm, request)), params["lock_timeout"]):
        return go_back(opensm, plan_role(opensm, request), fabric or FabricRequest())


def _packages(opensm: Installation, params: Parameters) -> Result | None:
    """What the controller needs to plan or install packages, or None if all are there."""
    if not params["manage_service"] or not (names := unconfirmed_packages(params["packages"])):
        return None
    path = optional_path(params["partitions_file"]) or opensm.default_partitions_file(
        optional_path(params["config_file"])
    )
    content = read_file(path)
    return {
        "unconfirmed": names,
        "uses_apt": uses_apt(),
        "needs_dnf_command": needs_dnf_command(),
        "is_installed": opensm.is_installed,
        # A new host may have no lists of packages yet, and only outside check mode does apt's module get its library.
        "can_check": opensm.is_installed and not (uses_apt() and unconfirmed_packages(["python3-apt"])),
        "can_plan": opensm.is_installed and has_libraries(),
        "partitions": None if content is None else content.decode("latin-1"),
    }


def _apply(opensm: Installation, params: Parameters, fabric: FabricRequest | None, check_mode: bool) -> Result:
    if fabric and fabric.stage == Stage.INSTALL:  # Someone else has been quicker.
        return {"changed": False}
    if fabric and fabric.stage in (Stage.LINKS_DOWN, Stage.LINKS_UP):
        return _change_links(_access(opensm, params, fabric), fabric, params["timeout"], check_mode)
    request = RoleRequest(params, opensm.build, fabric)
    if fabric and fabric.stage in (Stage.HOLD, Stage.NOTE_LINKS, Stage.LIFT):
        return write_holds(empty_plan(opensm, request).instance, fabric, params["lock_timeout"], check_mode)
    if fabric and fabric.stage == Stage.DRAIN:
        from ..reconcile.drains import apply_drains

        return apply_drains(opensm, empty_plan(opensm, request), fabric, check_mode)

    if fabric and fabric.stage in (Stage.STOP, Stage.KEYS, Stage.COPY_KEYS):
        return {"changed": True} if check_mode else _key_step(opensm, request, fabric)
    return _transact(opensm, request, check_mode)


def _transact(opensm: Installation, request: RoleRequest, check_mode: bool) -> Result:
    from ..reconcile.transaction import Transaction

    def transaction() -> Transaction:
        plan = plan_role(opensm, request)
        if request.fabric:
            require_as_planned(plan, request.fabric)
        if request.fabric and not check_mode:  # Check mode has left a record that missed a lift as it was.
            require_no_new_holds(plan.instance, request.fabric)
        return Transaction(opensm, plan)

    if check_mode:
        return transaction().result()
    files = files_of_role(opensm, request)
    if not all(map(_has_folder, files)) and (needed := transaction()).touches_daemon:
        make_folders([files[0], *(write.path for write in needed.writes)])  # The lock is on folders.
    with locked(filter(_has_folder, files), request.params["lock_timeout"]):
        clear_staged_own_files(files, request.params["lock_timeout"])
        return transaction().run()


def _change_links(access: Access, fabric: FabricRequest, seconds: float, check_mode: bool) -> Result:
    from ..reconcile.links_down import take_links_down
    from ..reconcile.links_up import bring_links_up

    hints = next(change.hints for change in fabric.planned if change.stage == fabric.stage)
    if fabric.stage == Stage.LINKS_UP:
        return bring_links_up(access, [Socket(*each) for each in hints], seconds, check_mode)
    ports = map(parse_guid, items_in(fabric.planned, Area.QUARANTINED_LINKS))
    return take_links_down(access, ports, seconds, check_mode, hints)


def _key_step(opensm: Installation, request: RoleRequest, fabric: FabricRequest) -> Result:
    from ..reconcile.key_steps import hand_out, install_cache, stop_daemon

    with locked(filter(_has_folder, files_of_role(opensm, request)), request.params["lock_timeout"]):
        plan = plan_role(opensm, request)
        if fabric.stage == Stage.COPY_KEYS:
            return install_cache(plan, fabric.sealed_cache)
        require_as_planned(plan, fabric)
        return stop_daemon(opensm, plan) if fabric.stage == Stage.STOP else hand_out(opensm, plan)


def _has_folder(path: Path) -> bool:
    return real_path(path).parent.is_dir()


def _access(opensm: Installation, params: Parameters, fabric: FabricRequest | None) -> Access:
    if fabric and not fabric.is_manager:
        asked = optional_guid(params, "port_guid")
        port, warnings = choose_port(local_ports(), asked, None, "opensm_port_guid", known=fabric.known_ports)
        for warning in warnings:
            warn(warning)
        return access_of_observer(port, params["options"] or {})
    return empty_plan(opensm, RoleRequest(params, opensm.build, fabric)).instance.access
