"""`explain` through the functions that its playbook runs, without the seconds that a playbook costs."""

import json

from ansible_collections.ibfabric.core.plugins.module_utils._contract.paths import PathReading
from ansible_collections.ibfabric.core.plugins.module_utils._contract.request import FabricRequest
from ansible_collections.ibfabric.core.plugins.module_utils._contract.wire import to_json
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.explain.answering import answer
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.explain.question import pose
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.inventory import Inventory, InventoryHost
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.explain import explain_text
from support.surveys import shows_a_key


def question_of(site, sources, targets=None, **more):
    given = {"fabric_dir": str(site.folder), "fabric_topology": "topology.yml", **site.variables, **more}
    variables = {
        name: value for name, value in {**given, "fabric_from": sources, "fabric_to": targets}.items() if value
    }
    hosts = {
        name: InventoryHost("opensm", True, own["opensm_port_guid"], None) for name, own in site.host_variables.items()
    }
    return pose(Inventory("explain", variables, hosts, site.groups, "ib_subnet_managers", "salt"))


def read(manager, question, is_manager=True, **arguments):
    request = FabricRequest(action="explain", is_manager=is_manager, sources=question.sources, targets=question.targets)
    result = manager.module("internal_survey", fabric=to_json(request), **arguments)
    assert not shows_a_key(result["output"])
    return PathReading.from_data(json.loads(result["survey"]))


def explain(site, sources, targets=None, readers=(0,), **more):
    """The report, with its text. `readers` are the places of the managers that can be reached."""
    question, names = question_of(site, sources, targets, **more), list(site.host_variables)
    report = answer(question, {names[place]: read(site.lab.managers[place], question) for place in readers})
    return {**report, "summary": explain_text(report)}
