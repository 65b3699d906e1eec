"""Where the opensm role keeps each file, and the options that say so."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ..._model.errors import FabricError
from ..._model.options import UNSET, spell_options
from ..._model.values import format_guid
from ..._system.files import real_path
from ..daemon.installation import Installation
from ..daemon.instance import Instance
from ..daemon.qos_options import POLICY
from ..files.generated import GENERATED_FILES, HOP_WEIGHTS
from .plan import RolePlan
from .request import PARTITIONS

_FILE_NAMES = {
    PARTITIONS: "partitions",
    POLICY: "qos-policy",
    HOP_WEIGHTS: "hop-weights",
    **{file.option: file.name for file in GENERATED_FILES},
}


def choose_paths(opensm: Installation, plan: RolePlan, present: Mapping[str, str]) -> dict[str, str]:
    """The wanted options, with the port and the files' paths. Those in use are kept, and all are noted in the plan."""
    instance, running, request = plan.instance, plan.instance.running, plan.request
    config_file, wanted = instance.config_file, request.options
    flags = running.daemon.flags if running and not instance.runs_on_other_file else {}
    # A new options file beside the packaged one is another subnet's, and must not share that one's files.
    is_new = instance.config_content is None
    starts_apart = is_new and not instance.is_packaged and (not running or instance.runs_on_other_file)
    suffix = ".conf" if config_file.name == "opensm.conf" else f"-{config_file.name}"
    # OpenSM takes this path only at its start, so a site that has run without it is not given a pending restart.
    is_new_install = not (running or present or instance.shares_config_file or HOP_WEIGHTS in wanted)
    is_used = {PARTITIONS: True}  # By option. The files that are left out are not managed.
    if request.qos:
        is_used[POLICY] = True
    if is_new_install:
        is_used[HOP_WEIGHTS] = True
    is_used.update({file.option: bool(text) for file, text in request.generated_files.items()})

    own: dict[str, object] = {}
    for option in is_used:
        named = {**({} if starts_apart else present), **wanted, **flags}
        in_use = named.get(option, UNSET)
        is_turned_off = option == POLICY and named.get(option) == UNSET  # OpenSM then reads no policy at all.
        if is_turned_off and option in wanted:
            raise FabricError(f"{request.qos_variable} needs a file, but the option {POLICY} is {UNSET}. Drop that.")
        if not is_used[option]:
            own[option] = None
        elif in_use != UNSET:
            plan.paths[option] = (running.daemon.folder if running else Path("/")) / in_use
        elif opensm.build.defaults[option] != UNSET and not (starts_apart or is_turned_off):
            plan.paths[option] = Path(opensm.build.defaults[option])
        else:
            own[option] = plan.paths[option] = config_file.with_name(_FILE_NAMES[option] + suffix)

    earlier = _partitions_read_so_far(opensm, instance, present)
    if earlier and real_path(earlier) != real_path(plan.paths[PARTITIONS]):
        plan.partitions_in_use = earlier

    service_sets_port = plan.service is not None and plan.service.sets_port
    is_left_alone = plan.service is None and instance.running_port == instance.port_guid
    if not (service_sets_port or is_left_alone or instance.shares_config_file):
        own["guid"] = format_guid(instance.port_guid)
    return {**wanted, **spell_options(own, opensm.build), **wanted}


def _partitions_read_so_far(opensm: Installation, instance: Instance, options: Mapping[str, str]) -> Path | None:
    """The partitions file in use, or None without any sign of one."""
    if instance.running:
        return opensm.partitions_of(instance.running)
    named = options.get(PARTITIONS, UNSET)
    path = Path(opensm.build.defaults[PARTITIONS] if named == UNSET else named)
    return path if options or instance.is_packaged else None
