"""What the security profile adds to one OpenSM's plan besides options: closed files, findings and refusals."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from ..._contract.change import Area, Change, Drift, Stage
from ..._contract.request import FabricRequest
from ..._formats.c_numbers import whole_number
from ..._model.errors import first_few
from ..._model.findings import Finding
from ..._model.security_profile import SEED, not_offered, seed_for
from ..daemon.running_state import RunningState
from ..files.key_files import close, is_shared_folder, open_key_files
from ..files.options import READABLE_KEYS
from .plan import RolePlan


def plan_protection(plan: RolePlan) -> None:
    if plan.request.has_profile:
        plan.open_key_files = _open_files(plan, plan.instance.running)
        plan.warnings = [warning for warning in plan.warnings if not warning.endswith(READABLE_KEYS)]


def closing_changes(plan: RolePlan, fabric: FabricRequest, stage: Stage) -> list[Change]:
    """One change for all files, so that a log that is rotated meanwhile does not outdate the plan."""
    paths = list(map(str, plan.open_key_files))
    named = [*paths, "the new OpenSM's cache and log"] if plan.starts and plan.request.has_profile else paths
    if not named:
        return []
    summary = f"These can hold keys, and are closed to other users: {first_few(named)}."
    message = f"on {fabric.host}, other users can read {first_few(paths)}, which can hold keys."
    drift = Drift("open-key-files", message) if paths else None
    return [Change(Area.KEY_FILES, "key files", summary, stage, "open", "closed", drift=drift, items=paths)]


def close_key_files(plan: RolePlan, running: RunningState | None) -> None:
    """Called before a key is written, and again for a new daemon, which may have made its cache and log anew."""
    if plan.request.has_profile:
        close(path for path in _open_files(plan, running) if not is_shared_folder(path))


def protection_findings(plan: RolePlan) -> Iterator[Finding]:
    if plan.request.has_profile and (lacking := not_offered(plan.request.build)):
        titles = ", ".join(protection.title for protection in lacking)
        message = f"the installed OpenSM does not offer {titles}. NVIDIA's does. The profile sets the rest."
        yield Finding("not-offered", message)


def protection_refusals(plan: RolePlan, fabric: FabricRequest) -> Iterator[str]:
    for path in plan.open_key_files:
        if is_shared_folder(path):
            yield (
                f"OpenSM on {fabric.host} keeps its keys in {path}, which others need too and so cannot be closed. "
                "Give it a folder of its own with OSM_CACHE_DIR, and move its cache there."
            )
        elif not _is_ours(path):
            yield f"{fabric.host} cannot close {path}, which can hold keys. Does the run lack become?"
    if _would_lose_seed(plan):
        yield (
            f"{plan.instance.config_file} on {fabric.host} has a {SEED} that git does not name, and the ports' class "
            "keys may come from it. Add it to fabric_opensm, from Vault."
        )


def _open_files(plan: RolePlan, running: RunningState | None) -> list[Path]:
    return open_key_files(plan.instance.config_file, running, plan.instance.port_guid)


def _is_ours(path: Path) -> bool:
    return os.geteuid() in (0, path.stat().st_uid)


def _would_lose_seed(plan: RolePlan) -> bool:
    """Whether the profile's own seed would replace one that it did not make."""
    request, present = plan.request, plan.instance.configured
    if SEED not in request.options or SEED in (request.params["options"] or {}):
        return False
    seed, m_key = (whole_number(present.get(name, "")) or 0 for name in (SEED, "m_key"))
    return seed not in (0, int(seed_for(m_key), 0), int(request.options[SEED], 0))
