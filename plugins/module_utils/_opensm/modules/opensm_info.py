"""The work of the module opensm_info."""

from __future__ import annotations

from dataclasses import asdict

from ..._live.local_ports import local_ports
from ..._model.values import format_guid
from ..._system.parameters import Parameters, Result, optional_path
from ..daemon.installation import Installation
from ..daemon.port_choice import certain_port_guid


def describe_host(params: Parameters, _check_mode: bool) -> Result:
    opensm = Installation(params["executable"])
    return {
        "changed": False,
        "local_ports": [{**asdict(port), "guid": format_guid(port.guid)} for port in local_ports()],
        "daemons": [
            {
                "pid": state.daemon.process.pid,
                "config_file": str(state.daemon.config_file),
                "partitions_file": str(opensm.partitions_of(state)),
                "port_guid": format_guid(state.port_guid) if state.port_guid else None,
                "bound_port_guid": format_guid(guid) if (guid := certain_port_guid(state)) else None,
                "unit": state.daemon.unit,
            }
            for state in opensm.daemons(optional_path(params["config_file"]))
        ],
    }
