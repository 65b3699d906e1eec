"""A lab that stands in for a site's fabric, with one manager that takes the same steps as a real one."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._contract.request import FabricRequest
from .._contract.wire import to_json
from .._model.errors import FabricError
from .._model.option_facts import is_only_nvidias, is_secret
from .._model.options import spell_options
from .._opensm.daemon.build import installed_build
from .._opensm.files.generated import GENERATED_FILES
from .._opensm.files.options import is_managers_own
from .._opensm.modules.role_steps import run_role_step
from .._system.files import real_path
from .._system.parameters import Result
from .lab import manage_lab
from .simulator import python_environment

_TIMEOUT = 600
# Tables depend on their history, so the twin has these from its start.
_SHAPE_TABLES = ("allow_both_pkeys", "keep_pkey_indexes", "part_enforce", "no_partition_enforcement", "qos")
# They would act on this machine, or the simulator has nothing for them to act on.
_LEFT_OUT = r"console.*|daemon|event_plugin.*|sm_inactive|perfmgr.*|.*log_.*|congestion_control|cc_.*|m_key_.*"
_ROUTING_FILES = r"(root|cn|io|ids)_guid_file|lfts_file|lid_matrix_dump_file|torus_config"


@dataclass(frozen=True)
class TwinOptions:
    options: dict[str, Any]
    unknown: list[str]  # The OpenSM of this machine does not take these.
    why_not_routed: str | None  # Why the twin keeps the default engine, where git names another.

    @classmethod
    def of(cls, asked: Mapping[str, Any], variables: Mapping[str, Any]) -> TwinOptions:
        """`variables` are the role's, by their names in its module."""
        build, options, unknown = installed_build(), {}, []
        for name, value in asked.items():
            if is_secret(name) or re.fullmatch(_LEFT_OUT, name):
                continue
            try:
                spell_options({name: value}, build)
            except FabricError:
                unknown.append(re.split(r"\W", name)[0])  # The rest may be a key.
                continue
            if not is_managers_own(name, build):
                options[name] = value

        generated = {file.option for file in GENERATED_FILES if variables.get(file.parameter)}
        files = [name for name in asked if re.fullmatch(_ROUTING_FILES, name) and asked[name] and name not in generated]
        why = "this machine's OpenSM lacks the engine" if "routing_engine" in unknown else None
        nvidias = [name for name in unknown if is_only_nvidias(name)]
        if nvidias and not asked.get("routing_engine"):
            why = f"{nvidias[0]} calls for NVIDIA's OpenSM, whose default engine this machine's lacks"
        if files and options.pop("routing_engine", None):
            why = f"the file in {files[0]} is only on the managers"
        return cls(options, unknown, why)


@dataclass(frozen=True)
class Twin:
    python: str  # Only a process of the lab's own can reach the simulator.
    params: Mapping[str, Any]
    folder: Path

    def run(self, step: str, request: FabricRequest) -> Result:
        """The result of a step of internal_opensm, which must not fail."""
        process = subprocess.run(
            [self.python, "-c", f"import {__name__} as twin; twin.serve()"],
            input=json.dumps({**self.params, "step": step, "fabric": to_json(request)}),
            env={**os.environ, **python_environment()},
            capture_output=True,
            text=True,
            check=False,
        )
        if process.returncode:
            raise FabricError(f"the twin could not be reached: {process.stderr.strip()[-500:]}")
        result = dict(json.loads(process.stdout))
        if "error" in result:
            raise FabricError(result["error"])
        return result


@contextmanager
def running_twin(
    topology: Path,
    port: int,
    partitions: bytes | None,
    options: Mapping[str, Any],
    variables: Mapping[str, Any],
    starts_manager: bool = True,
) -> Iterator[Twin]:
    """A twin that runs with these partitions, and whose steps are to give it the options and the role's variables."""
    with tempfile.TemporaryDirectory(prefix="ibfabric-") as folder:
        weights = Path(folder, "hop-weights.conf")
        weights.touch()
        lab = {
            "name": "twin",
            "dir": f"{folder}/twin",
            "topology": str(topology),
            "managers": [f"{port:#x}"],
            "start_managers": starts_manager,
            "group": "twin",
            "options": {
                **{name: options[name] for name in _SHAPE_TABLES if name in options},
                "hop_weights_file": weights,
            },
            "partitions": None if partitions is None else partitions.decode("utf-8", "replace"),
            "timeout": _TIMEOUT,
            "strict": True,
            "agent_latency": 0,
        }
        try:
            host = manage_lab({**lab, "state": "present"}, check_mode=False)["managers"]["twin-sm1"]
            own = {name.removeprefix("opensm_"): value for name, value in host.items() if name.startswith("opensm_")}
            params = {
                "options": options,
                "packaging": "own_unit",
                "verify": True,
                "timeout": _TIMEOUT,
                "lock_timeout": 0,
            }
            yield Twin(host["ansible_python_interpreter"], {**variables, **own, **params}, real_path(folder) / "twin")
        finally:
            manage_lab({**lab, "state": "absent"}, check_mode=False)


def serve() -> None:
    """Runs one step in the lab's process, from standard input to standard output."""
    try:
        result = run_role_step(defaultdict(lambda: None, json.load(sys.stdin)), check_mode=False)
    except FabricError as error:
        result = {"error": str(error)}
    json.dump(result, sys.stdout)
