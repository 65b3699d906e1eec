"""The playbook `selfcheck`."""

from __future__ import annotations

import json
import platform
from pathlib import Path
from typing import Any

from ansible.module_utils.common.yaml import yaml_load

from ....module_utils._system.parameters import Result
from ..report.selfcheck import problem_in, selfcheck_text
from ..run import Run
from .surveying import NO_READER, publish, surveys_of

_UNREAD: dict[str, Any] = {
    **dict.fromkeys(("error", "versions", "local_port", "end_ports")),
    **dict.fromkeys(("devices", "sample", "silent", "comparisons"), ()),
}


def selfcheck(run: Run) -> Result:
    answers, failures = surveys_of(run)
    hosts = {name: {**_UNREAD, "error": why} for name, why in failures.items()}
    hosts.update({name: {**_UNREAD, **answer} for name, answer in answers.items()})
    hosts = dict(sorted(hosts.items()))
    versions = {
        "collection": _collection_version(),
        "ansible_core": str(run.task.task_vars["ansible_version"]["full"]),
        "python": platform.python_version(),
    }
    problem = problem_in(hosts) if hosts else f"Nothing was compared: {NO_READER}"
    return publish(run, {"versions": versions, "hosts": hosts, "summary": selfcheck_text(hosts, problem)}, problem)


def _collection_version() -> str:
    """An installed collection has a manifest, and a checkout has galaxy.yml."""
    root = Path(__file__).parents[4]
    if (root / "MANIFEST.json").exists():
        return str(json.loads((root / "MANIFEST.json").read_text())["collection_info"]["version"])
    return str(yaml_load((root / "galaxy.yml").read_text())["version"])
