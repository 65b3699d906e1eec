"""The work of the module ib_partition_info."""

from __future__ import annotations

from ..._formats.partitions.findings import rejection
from ..._formats.partitions.reading import read
from ..._system.files import checksum, read_file
from ..._system.parameters import Parameters, Result
from ..daemon.installation import Installation
from ..files.partitions import findings_for, summarised
from .ib_partition import partitions_file_of


def read_partitions_file(params: Parameters, _check_mode: bool) -> Result:
    opensm = Installation(params["executable"])
    path = partitions_file_of(opensm, params)
    content = read_file(path)
    conf = read(content, opensm.dialect(params["fragment"]))
    problem = rejection(conf, content or b"")
    findings = [problem] if problem else findings_for(conf, opensm.daemons_reading(path))
    return {
        "changed": False,
        "path": str(path),
        "exists": conf.exists,
        "rejected": problem is not None,
        "checksum": checksum(content),
        "partitions": [partition.describe() for partition in conf.partitions.values()],
        "findings": [
            {"id": each.id, "message": each.message, "line": each.line, "severity": each.severity} for each in findings
        ],
        "warnings": [f"{path}: {warning}" for warning in summarised(findings)],
    }
