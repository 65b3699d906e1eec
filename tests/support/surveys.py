"""The surveys through their module, and the audit's judge, without the seconds that a playbook costs."""

import json

from ansible_collections.ibfabric.core.plugins.module_utils._contract.audit import HostAudit
from ansible_collections.ibfabric.core.plugins.module_utils._contract.request import FabricRequest
from ansible_collections.ibfabric.core.plugins.module_utils._contract.wire import to_json
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.audit.evidence import Evidence
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.audit.judging import judge
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import Selectors
from support.sites import topology_of

KEYS = {"m_key": "0x5ec2e7aa17d0c3b1", "sm_key": "0x5ec2e7bb28d0c3b2", "sa_key": "0x5ec2e7cc39d0c3b3"}
PROTECTED = {**KEYS, "m_key_protection_level": 2, "m_key_lease_period": 3600}


def shows_a_key(text):
    return any(f"{int(key, 16):{base}}" in text.lower() for key in KEYS.values() for base in "xd")


def survey(manager, action, is_manager=True, **arguments):
    request = to_json(FabricRequest(action=action, is_manager=is_manager))
    result = manager.module("internal_survey", fabric=request, **arguments)
    assert not shows_a_key(result["output"])
    return json.loads(result["survey"])


def evidence_from(lab, earlier_violations=None, **arguments):
    managers = dict(zip(lab.result["managers"], lab.managers))
    hosts = {name: HostAudit.from_data(survey(each, "audit", **arguments)) for name, each in managers.items()}
    names = Selectors(topology_of(lab.parameters["hosts"]), {})
    return Evidence(hosts, {}, dict.fromkeys(managers, ()), names, earlier_violations)


def complaints(evidence):
    """By check, the status and the evidence of those that are exposed or unknown."""
    found = [check for check in judge(evidence) if check.status in ("exposed", "unknown")]
    return {check.id: f"{check.status}: {' '.join(check.evidence)}" for check in found}
