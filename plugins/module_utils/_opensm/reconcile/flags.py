"""What a daemon's command line does to the options, now and at a restart."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..._formats.command_line import flag_for, read_command_line
from ..._formats.opensm_conf import MASK, meaning
from ..._model.option_facts import is_secret
from ..._model.options import Build
from ..files.options import is_key, is_managers_own
from .plan import RolePlan

_OF_THE_PROCESS = ("guid", "daemon")  # They say where and how it runs, and are checked by other means.


def flags_in_force(plan: RolePlan, configured: Mapping[str, str]) -> dict[str, str]:
    running = plan.instance.running
    flags = running.flags_in_force(configured, plan.request.build) if running else {}
    return {name: value for name, value in flags.items() if name not in _OF_THE_PROCESS}


def next_flags(plan: RolePlan) -> dict[str, str] | None:
    """The options on the command line of the next start, or None where a script hides them."""
    if command := plan.request.params["restart_command"]:
        words = re.findall(r"""[^\s"';&|]+""", " ".join(command))
        starts = [place for place, word in enumerate(words[:-1]) if Path(word).name == "opensm"]
        starts = [place for place in starts if words[place + 1].startswith("-")]
        return read_command_line(words[starts[-1] + 1 :]) if starts else None
    return plan.service.next_flags(plan.instance, plan.priority) if plan.service else None


def options_given_by_flags(plan: RolePlan, wanted: Mapping[str, str]) -> set[str]:
    """The wanted options that are in force already, whatever the file says."""
    flags = flags_in_force(plan, plan.instance.configured)
    if plan.service:
        flags.pop("sm_priority", None)  # That flag is the role's own.
    return {name for name in wanted.keys() & flags.keys() if _agree(name, flags, wanted, plan.request.build)}


def options_to_keep(plan: RolePlan) -> dict[str, str]:
    """What the ports' tables depend on, only flags give, and a restart may lose. The options file must have it."""
    flags, kept = flags_in_force(plan, plan.instance.configured), next_flags(plan) or {}
    values = {**{option: str(path) for option, path in plan.paths.items()}, "allow_both_pkeys": "TRUE"}
    return {option: value for option, value in values.items() if option in flags and option not in kept}


def overriding_flags(plan: RolePlan) -> dict[str, str]:
    """By option, the flags that keep git's value out of force, and that no planned restart takes away."""
    build, fabric, asked = plan.request.build, plan.request.fabric, plan.request.options
    overriding, flags = {}, flags_in_force(plan, plan.options.after)
    for name in flags.keys() - set(plan.options.restart_options):
        if name in asked:
            is_managed = name == "sm_priority" or not is_managers_own(name, build)
        else:
            is_managed = bool(fabric and fabric.options_exclusive) and not (
                is_key(name) or is_managers_own(name, build)
            )
        if is_managed and not _agree(name, flags, asked, build):
            overriding[name] = spelled(name, flags[name], build)
    return dict(sorted(overriding.items()))


def changes_at_restart(plan: RolePlan) -> Iterator[tuple[str, str]]:
    """Each option whose flag a restart would or may change, with a sentence on it."""
    build, running, known = plan.request.build, plan.instance.running, next_flags(plan)
    if not running or not plan.can_restart:
        return
    present, coming, to_keep = running.daemon.flags, known or {}, options_to_keep(plan)
    for name in sorted({*present, *coming}.intersection(build.defaults).difference(_OF_THE_PROCESS)):
        if (name in present and name in coming and _agree(name, present, coming, build)) or (
            name == "sm_priority" and plan.service and plan.priority
        ):
            continue
        if name in coming:
            yield name, f"the restart would start OpenSM with {spelled(name, coming[name], build)}, unlike now."
            continue
        text = f"OpenSM runs with {spelled(name, present[name], build)}, and the restart would lose that flag"
        if known is None:
            text += " unless opensm_restart_command passes it"
        if name in to_keep and plan.options.after.get(name) == to_keep[name]:
            yield name, f"{text}. So it goes into {plan.instance.config_file} as {name}."
        elif not _agree(name, present, plan.options.after, build):
            yield name, f"{text}. To keep its effect, set the option {name}."


def spelled(name: str, value: str, build: Build) -> str:
    if build.is_boolean(name):
        return flag_for(name)
    return f"{flag_for(name)} {MASK if is_secret(name) else value}"


def _agree(name: str, one: Mapping[str, str], other: Mapping[str, str], build: Build) -> bool:
    return meaning(name, one, build) == meaning(name, other, build)
