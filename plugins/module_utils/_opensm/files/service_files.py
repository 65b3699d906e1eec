"""The files that tell each packaging's service how to start one OpenSM."""

from __future__ import annotations

from ..._formats.service_settings import with_block, with_port
from ..._model.values import format_guid
from ..._system.files import FileChange, read_file
from ..daemon.instance import Instance
from ..daemon.service import DEBIAN, DEBIAN_PORTS, NVIDIA, Service
from .generated import HEADER

_OWN_UNIT = """[Unit]
Description=OpenSM on port {guid}
Documentation=man:opensm(8)
After=rdma-hw.target openibd.service
Before=network.target remote-fs-pre.target

[Install]
WantedBy=multi-user.target

[Service]
Restart=on-failure
RestartSec=30
ExecReload=/bin/kill -HUP $MAINPID
"""


def plan_service_files(service: Service, instance: Instance, program: str, priority: str | None) -> list[FileChange]:
    before, guid = read_file(service.settings_file), format_guid(instance.port_guid)
    priority_flag = f" --priority {priority}" if priority else ""
    if service.sets_port:
        head = "[Service]\nExecStart=\n" if service.kind == DEBIAN else _OWN_UNIT.format(guid=guid)
        after = f"{HEADER}{head}{_start_lines(instance, program)}{priority_flag}\n".encode()
    else:
        if service.kind == NVIDIA:
            block = f'OPTIONS="$OPTIONS --guid {guid}{priority_flag}"\n'
        else:
            block = (
                f'# Port {guid} is set in {instance.config_file}: GUIDS would also force a subnet prefix.\nGUIDS=""\n'
            )
            if priority:
                block += f"PRIORITY={priority}\n"
        after = with_block((before or b"").decode("latin-1"), block).encode("latin-1")

    changes = [FileChange(service.settings_file, before, after)]
    if service.kind == DEBIAN:
        ports = read_file(DEBIAN_PORTS)
        runs_as_wanted = instance.running_port == instance.port_guid or bool(instance.others)
        text = with_port((ports or b"").decode("latin-1"), instance.port_guid, instance.running_port, runs_as_wanted)
        changes.append(FileChange(DEBIAN_PORTS, ports, text.encode("latin-1")))
    return changes


def _start_lines(instance: Instance, program: str) -> str:
    guid, lines = format_guid(instance.port_guid), ""
    if not instance.is_packaged:
        lines = f"CacheDirectory=opensm/{guid}\nEnvironment=OSM_CACHE_DIR=/var/cache/opensm/{guid}\n"
    config = _word(str(instance.config_file))
    return f"{lines}ExecStart={_word(program)} --config {config} --guid {guid} --log_file /var/log/opensm.{guid}.log"


def _word(text: str) -> str:
    """The text as one word of a unit. systemd expands % and $ even in quotes."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("$", "$$") + '"'
