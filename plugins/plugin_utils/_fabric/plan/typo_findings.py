"""Findings about how git's variables and the managers' files are written."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._formats.partitions.findings import why_rejected
from ....module_utils._formats.partitions.reading import NVIDIA_DIALECT, Dialect, read
from ....module_utils._model.errors import first_few
from ....module_utils._model.findings import Finding
from ..._typos.options import unknown_options
from ..intent.inventory import Inventory
from ..intent.resolving import FabricIntent
from ..intent.selectors import fold_hosts
from ..state.fabric import FabricState


def typos_in(inventory: Inventory, with_options: bool) -> list[Finding]:
    found = [finding for host in inventory.hosts.values() for finding in host.typos]
    if with_options:
        found += unknown_options("fabric_opensm", inventory.variables.get("fabric_opensm"))
        for host in inventory.hosts.values():
            found += unknown_options("opensm_options", host.options)
    return list(dict.fromkeys(found))


def typos(intent: FabricIntent, state: FabricState) -> list[Finding]:
    """Where the installed OpenSM has been asked, its word on the options counts."""
    lacks_opensm = any(each.id == "not-installed" for plan in state.plans.values() for each in plan.findings)
    return typos_in(intent.inventory, with_options=lacks_opensm or not state.is_live)


def rejected_files(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    alike: dict[tuple[str, bytes, bool], list[str]] = {}
    for manager in state.managers:
        if manager.before.is_rejected:
            path = manager.reported.partitions_path or "partitions.conf"
            file = (path if state.is_live else "fabric_baseline", manager.before.content or b"")
            alike.setdefault((*file, manager.after.is_rejected), []).append(manager.name)
    for (path, content, stays), names in alike.items():
        # A manager does not say which build it has. What NVIDIA's rejects, upstream's does too.
        problems = (why_rejected(read(content, dialect), content) for dialect in (NVIDIA_DIALECT, Dialect()))
        if problem := next(filter(None, problems), None):
            where = f"{path} on {first_few(fold_hosts(names))}" if state.is_live else path
            outcome = "" if stays else " This plan puts a sound file in its place."
            message = (
                f"OpenSM rejects {where} at line {problem.line}: {problem.cause} "
                f"With that file, all ports can talk to each other.{outcome}"
            )
            yield Finding("rejected-file", message, problem.line)
