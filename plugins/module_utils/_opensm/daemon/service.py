"""The systemd service of one OpenSM, as its packaging has it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from ..._formats.command_line import CONFIG_FILE
from ..._model.errors import FabricError, first_few
from ..._model.values import format_guid
from ..._system.files import read_file, real_path
from .boot import INIT_SCRIPTS, ends_every_daemon, starts_at_boot
from .installation import Installation
from .instance import Instance
from .process import Daemon

DEBIAN, REDHAT, SUSE, NVIDIA, OWN_UNIT = "debian", "redhat", "suse", "nvidia", "own_unit"
_UNITS = Path("/etc/systemd/system")
DEBIAN_PORTS = Path("/etc/default/opensm")
_SYSCONFIG = Path("/etc/sysconfig/opensm")
_PACKAGED_UNITS = {REDHAT: "opensm.service", SUSE: "opensm.service", NVIDIA: "opensmd.service"}
_UNIT_FOLDERS = (_UNITS, Path("/lib/systemd/system"), Path("/usr/lib/systemd/system"))
_LAUNCHERS = (Path("/usr/libexec/opensm-launch"), Path("/usr/lib/opensm-launch"))  # The second is SLES 15's.
_OS_RELEASE = Path("/etc/os-release")
_REDHAT_FOLDER = Path("/etc/rdma")
_FLAGS_OF_OUR_UNITS = {CONFIG_FILE, "guid", "log_file", "sm_priority"}


@dataclass(frozen=True)
class Service:
    kind: str
    unit: str
    boot_unit: str
    settings_file: Path

    @property
    def sets_port(self) -> bool:
        """Whether the unit names the port, and not the options file. RHEL's GUIDS would also force a subnet prefix."""
        return self.kind in (DEBIAN, OWN_UNIT)

    @property
    def files(self) -> list[Path]:
        return [self.settings_file, DEBIAN_PORTS] if self.kind == DEBIAN else [self.settings_file]

    @property
    def starts_at_boot(self) -> bool:
        return starts_at_boot(self.boot_unit)

    def next_flags(self, instance: Instance, priority: str | None) -> dict[str, str]:
        """The options on the command line of the next start."""
        running = instance.running
        flags = dict(running.daemon.flags) if running and running.daemon.unit == self.unit else {}
        if self.kind in (REDHAT, SUSE):
            flags.pop("subnet_prefix", None)
        flags.pop("guid", None)
        return {**flags, "sm_priority": priority} if priority else flags


def detect_packaging() -> str:
    def has_unit(name: str) -> bool:
        return any((folder / name).exists() for folder in _UNIT_FOLDERS)

    if has_unit(_PACKAGED_UNITS[NVIDIA]) or (INIT_SCRIPTS / "opensmd").exists():
        return NVIDIA
    if has_unit("opensm@.service"):
        return DEBIAN
    launcher = next((text for text in map(read_file, _LAUNCHERS) if text is not None), None)
    if launcher is None:
        return OWN_UNIT
    is_suse = re.search(rb"(?m)^ID(_LIKE)?=.*suse", read_file(_OS_RELEASE) or b"")
    return SUSE if is_suse or bytes(_REDHAT_FOLDER) not in launcher else REDHAT


def packaged_config_file(opensm: Installation, packaging: str) -> Path:
    return _REDHAT_FOLDER / "opensm.conf" if packaging == REDHAT else opensm.packaged_config_file


def service_for(opensm: Installation, packaging: str, instance: Instance, sets_priority: bool) -> Service | None:
    """The service to manage. None where the site starts this daemon in a way of its own, which is then left alone."""
    service = _packaged_service(opensm, packaging, instance)
    running = instance.running
    if running and not instance.runs_on_other_file and instance.running_port == instance.port_guid:
        ours = _FLAGS_OF_OUR_UNITS - (set() if sets_priority or service.settings_file.exists() else {"sm_priority"})
        has_own_flags = service.sets_port and not ours.issuperset(running.daemon.flags)
        if running.daemon.unit != service.unit or has_own_flags or unit_mates(instance):
            return None
    folders = {_REDHAT_FOLDER, packaged_config_file(opensm, packaging).parent}
    strays = sorted(str(file) for folder in folders for file in folder.glob("opensm.conf.[0-9]*"))
    if strays and service.kind in (REDHAT, SUSE):
        raise FabricError(
            f"opensm-launch starts OpenSM on {first_few(strays)} instead of {instance.config_file}. Move such "
            "files away if they are backups, or else name one of them in opensm_config_file."
        )
    return service


def _packaged_service(opensm: Installation, packaging: str, instance: Instance) -> Service:
    guid = format_guid(instance.port_guid)
    if packaging == DEBIAN:
        running_unit = instance.running.daemon.unit if instance.running else None
        is_same = running_unit and running_unit.startswith("opensm@") and instance.running_port == instance.port_guid
        unit = running_unit if running_unit and is_same else f"opensm@{guid}.service"  # PORTS may spell it otherwise.
        return Service(DEBIAN, unit, "opensm.service", _UNITS / f"{unit}.d" / "10-ibfabric.conf")
    if packaging != OWN_UNIT and real_path(instance.config_file) == real_path(packaged_config_file(opensm, packaging)):
        unit = _PACKAGED_UNITS[packaging]
        if not (instance.others and ends_every_daemon(unit)):
            return Service(packaging, unit, unit, _SYSCONFIG)
    unit = f"opensm-{guid}.service"  # Their one unit would restart the OpenSMs of all subnets together.
    return Service(OWN_UNIT, unit, unit, _UNITS / unit)


def unit_mates(instance: Instance) -> list[str]:
    """The other daemons that would end with this one's unit."""
    unit = instance.running.daemon.unit if instance.running else None
    return [str(other.daemon) for other in instance.others if unit and ends_with(other.daemon, unit)]


def ends_with(daemon: Daemon, unit: str) -> bool:
    return daemon.unit == unit or ends_every_daemon(unit)
