"""What a lab's folder holds: scripts that enter the simulator, each manager's files, and an inventory."""

from __future__ import annotations

import glob
import hashlib
import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._model.errors import FabricError
from .._model.values import format_guid

_LIBRARY_PLACES = ("/usr/lib/*/umad2sim", "/usr/lib64/umad2sim", "/usr/lib/umad2sim", "/usr/local/lib/umad2sim")

# The simulator's library makes a folder for each client, in the working directory.
_RUN = """#!/bin/sh
# Runs a program on this manager's simulated host.
export IBSIM_SOCKNAME={socket} SIM_HOST={node} LD_PRELOAD={library}
export OSM_CACHE_DIR={folder} IBFABRIC_OPENSM_CONFIG={config} PATH="$PATH:/usr/sbin:/sbin"
cd {folder} && exec "$@"
"""
_PYTHON = """#!/bin/sh
exec {run} {python} "$@"
"""
# OpenSM drops queries while it exits, and until it has discovered its own port. ibsim never times those out, so the
# manager that asked would wait for ever. Unless the lab is strict, the others therefore pause while one comes or goes.
_END_DAEMON = """
cd {folder} || exit
exec 9<.. && flock 9
pid_in() {{
    pid=$(cat "$1/opensm.pid" 2>/dev/null) &&
        grep -qzxF "OSM_CACHE_DIR=$1" "/proc/$pid/environ" 2>/dev/null && echo "$pid"
}}
has_thread() {{ grep -qs "^State:.$1" "/proc/$2"/task/*/status; }}
await_answer() {{
    for _try in $(seq 100); do
        if ./run sminfo -t 50 -D 0 >/dev/null 2>&1 || ! pid_in "$PWD" >/dev/null; then break; fi
        sleep 0.05
    done
}}

others=$(for folder in {paused}; do [ "$folder" = "$PWD" ] || pid_in "$folder"; done)
trap '[ -z "$others" ] || kill -CONT $others' EXIT
trap 'exit 1' HUP INT TERM
for other in $others; do
    while kill -STOP "$other" && has_thread '[RSD]' "$other"; do sleep 0.01; done
done
if [ -n "$others" ] && own=$(pid_in "$PWD"); then
    # What they have already asked must be answered first.
    kill -CONT "$own"
    await_answer
    for _try in $(seq 100); do has_thread R "$own" && sleep 0.01 || break; done
fi
own=$(pid_in "$PWD") signal=${{1:-TERM}} tries=0
while [ -n "$own" ] && has_thread '[^ZX]' "$own"; do
    # An exiting OpenSM waits for the answers to its queries, which a paused or silent peer never gives.
    [ $((tries += 1)) -lt 500 ] || signal=KILL
    kill -s "$signal" "$own" 2>/dev/null && kill -CONT "$own" 2>/dev/null
    sleep 0.02
done
"""
_STOP = "#!/bin/sh\n# Ends this manager's OpenSM, if it runs. `stop KILL` makes it a crash." + _END_DAEMON
_RESTART = (
    "#!/bin/sh\n# Ends this manager's OpenSM, if it runs, and starts it again."
    + _END_DAEMON
    + """
: >opensm.out
env "OSM_CACHE_DIR=$PWD" setsid ./run opensm --config {config} </dev/null >>opensm.out 2>&1 9<&- &
started=$!
echo "$started" >opensm.pid
[ -n "$others" ] || exit 0
until grep -qsx opensm "/proc/$started/comm" || ! has_thread '[RSD]' "$started"; do sleep 0.01; done
await_answer
"""
)


@dataclass(frozen=True)
class Manager:
    name: str
    folder: Path
    port_guid: int

    @property
    def config_file(self) -> Path:
        return self.folder / "opensm.conf"

    @property
    def marker(self) -> str:
        """The entry in a process's environment that shows it to be this manager's."""
        return f"OSM_CACHE_DIR={self.folder}"

    def own_options(self) -> dict[str, object]:
        """The options that keep OpenSM inside the lab, away from this machine's own files."""
        return {
            "guid": format_guid(self.port_guid),
            "log_file": self.folder / "opensm.log",
            "dump_files_dir": self.folder,
            "partition_config_file": self.folder / "partitions.conf",
            "qos_policy_file": self.folder / "qos-policy.conf",
            "prefix_routes_file": self.folder / "prefix-routes.conf",
            "per_module_logging_file": self.folder / "per-module-logging.conf",
        }

    def host_variables(self) -> dict[str, Any]:
        return {
            "ansible_connection": "local",
            "ansible_become": False,
            "ansible_python_interpreter": str(self.folder / "python"),
            "opensm_config_file": str(self.config_file),
            "opensm_port_guid": format_guid(self.port_guid),
            "opensm_manage_service": False,
            "opensm_restart_command": [str(self.folder / "restart")],
            "lab_run": str(self.folder / "run"),
            "lab_ports_file": str(self.folder.parent / "ports.json"),
        }

    def write_scripts(self, node_id: str, python: str, is_strict: bool) -> None:
        values = {
            "socket": socket_name(self.folder.parent),
            "node": node_id,
            "library": simulator_library(),
            "folder": self.folder,
            "config": self.config_file,
            "run": self.folder / "run",
            "python": python,
        }
        quoted = {name: shlex.quote(str(value)) for name, value in values.items()}
        quoted["paused"] = "" if is_strict else '"${PWD%/*}"/sm?'
        for name, template in (("run", _RUN), ("python", _PYTHON), ("stop", _STOP), ("restart", _RESTART)):
            (self.folder / name).write_text(template.format(**quoted))
            (self.folder / name).chmod(0o755)


def socket_name(folder: Path) -> str:
    """The name of the simulator's socket. It differs, so that labs in different folders run side by side."""
    return "ibfabric-" + hashlib.sha256(bytes(folder)).hexdigest()[:16]


def simulator_library() -> str:
    for place in _LIBRARY_PLACES:
        if found := glob.glob(f"{place}/libumad2sim.so"):
            return found[0]
    raise FabricError("libumad2sim.so was not found. On Debian and Ubuntu, install ibsim-utils.")


def render_inventory(group: str, managers: list[Manager]) -> str:
    """The inventory as JSON, which is also YAML."""
    return json.dumps({group: {"hosts": {manager.name: manager.host_variables() for manager in managers}}}, indent=2)
