"""Whether a unit starts at boot, and the commands that change that.

MLNX_OFED's init script names no runlevel. Debian's and Ubuntu's `systemctl` refuse to enable or disable such a unit, so
it gets the link that enabling would make for a native one.
"""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from ..._system.files import read_file
from ..._system.processes import output_of

INIT_SCRIPTS = Path("/etc/init.d")
_WANTED_AT_BOOT = Path("/etc/systemd/system/multi-user.target.wants")
_GENERATED_UNITS = Path("/run/systemd/generator.late")


def starts_at_boot(unit: str) -> bool:
    answer = output_of(["systemctl", "is-enabled", unit])
    if _cannot_be_enabled(unit):
        return answer == "enabled\n" or (_WANTED_AT_BOOT / unit).is_symlink()
    return answer not in (None, "enabled-runtime\n")


def enabling(unit: str) -> list[list[str]]:
    if not _cannot_be_enabled(unit):
        return [["systemctl", "enable", unit]]
    return [
        ["mkdir", "-p", str(_WANTED_AT_BOOT)],
        ["ln", "-sfn", str(_GENERATED_UNITS / unit), str(_WANTED_AT_BOOT / unit)],
        ["systemctl", "daemon-reload"],
    ]


def stopping_for_good(unit: str) -> list[list[str]]:
    if not _cannot_be_enabled(unit):
        return [["systemctl", "disable", "--now", unit]]
    return [["rm", "-f", str(_WANTED_AT_BOOT / unit)], ["systemctl", "stop", unit]]


def failure_to_enable(unit: str) -> str | None:
    """Makes the unit start at boot. Returns the command that failed, if one did."""
    return next((" ".join(command) for command in enabling(unit) if output_of(command) is None), None)


def ends_every_daemon(unit: str) -> bool:
    """Whether the unit stops OpenSM by name, as the `opensmd` of RPMs for RHEL does. It starts none beside another."""
    stop = re.search(rb"(?ms)^stop *\(\).*?^\}", _init_script(unit) or b"")
    return unit == "opensmd.service" and stop is not None and b"pidof" in stop[0]


def _init_script(unit: str) -> bytes | None:
    return read_file(INIT_SCRIPTS / unit.removesuffix(".service"))


def _cannot_be_enabled(unit: str) -> bool:
    script = _init_script(unit)
    if script is None or not shutil.which("update-rc.d", path="/usr/sbin:/sbin"):
        return False
    return re.search(rb"(?m)^# *Default-Start:.*\b[0-6S]\b", script) is None
