"""The systemd service of one OpenSM, as its packaging has it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..._formats.command_line import CONFIG_FILE
from ..._model.errors import FabricError, first_few
from ..._model.values import format_guid
from ..._system.files import real_path
from ..._system.processes import output_of
from .installation import Installation
from .instance import Instance

DEBIAN, REDHAT, NVIDIA, OWN_UNIT = "debian", "redhat", "nvidia", "own_unit"
_UNITS = Path("/etc/systemd/system")
DEBIAN_PORTS = Path("/etc/default/opensm")
_SYSCONFIG = Path("/etc/sysconfig/opensm")
_PACKAGED_UNITS = {REDHAT: "opensm.service", NVIDIA: "opensmd.service"}
_UNIT_FOLDERS = (_UNITS, Path("/lib/systemd/system"), Path("/usr/lib/systemd/system"))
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
        return output_of(["systemctl", "is-enabled", self.boot_unit]) not in (None, "enabled-runtime\n")

    def next_flags(self, instance: Instance, priority: str | None) -> dict[str, str]:
        """The options on the command line of the next start."""
        running = instance.running
        flags = dict(running.daemon.flags) if running and running.daemon.unit == self.unit else {}
        if self.kind == REDHAT:
            flags.pop("subnet_prefix", None)
        flags.pop("guid", None)
        return {**flags, "sm_priority": priority} if priority else flags


def detect_packaging() -> str:
    def has_unit(name: str) -> bool:
        return any((folder / name).exists() for folder in _UNIT_FOLDERS)

    if has_unit(_PACKAGED_UNITS[NVIDIA]) or Path("/etc/init.d/opensmd").exists():
        return NVIDIA
    if has_unit("opensm@.service"):
        return DEBIAN
    return REDHAT if Path("/usr/libexec/opensm-launch").exists() else OWN_UNIT


def packaged_config_file(opensm: Installation, packaging: str) -> Path:
    return Path("/etc/rdma/opensm.conf") if packaging == REDHAT else opensm.packaged_config_file


def service_for(opensm: Installation, packaging: str, instance: Instance, sets_priority: bool) -> Service | None:
    """The service to manage. None where the site starts this daemon in a way of its own, which is then left alone."""
    service = _packaged_service(opensm, packaging, instance)
    running = instance.running
    if running and not instance.runs_on_other_file and instance.running_port == instance.port_guid:
        ours = _FLAGS_OF_OUR_UNITS - (set() if sets_priority or service.settings_file.exists() else {"sm_priority"})
        has_own_flags = service.sets_port and not ours.issuperset(running.daemon.flags)
        if running.daemon.unit != service.unit or has_own_flags or unit_mates(instance):
            return None
    if service.kind == REDHAT and (strays := sorted(map(str, Path("/etc/rdma").glob("opensm.conf.[0-9]*")))):
        raise FabricError(
            f"RHEL's launcher starts OpenSM on {first_few(strays)} instead of {instance.config_file}. Move such "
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
        return Service(packaging, _PACKAGED_UNITS[packaging], _PACKAGED_UNITS[packaging], _SYSCONFIG)
    unit = f"opensm-{guid}.service"  # Their one unit would restart the OpenSMs of all subnets together.
    return Service(OWN_UNIT, unit, unit, _UNITS / unit)


def unit_mates(instance: Instance) -> list[str]:
    unit = instance.running.daemon.unit if instance.running else None
    return [str(other.daemon) for other in instance.others if unit and other.daemon.unit == unit]
