"""All checks of an audit, in the order of its report."""

from __future__ import annotations

from ....module_utils._model.security_profile import LEVEL, PROTECTIONS
from . import managers, ports
from .evidence import Check, Evidence

_SHOWN_BY_PORTS = {LEVEL, "part_enforce"}


def judge(evidence: Evidence) -> list[Check]:
    further = [protection for protection in PROTECTIONS if _SHOWN_BY_PORTS.isdisjoint(protection.options)]
    return [
        ports.m_key(evidence),
        ports.leases(evidence),
        managers.secret_key(evidence, "sm_key"),
        managers.secret_key(evidence, "sa_key"),
        ports.enforcement(evidence),
        ports.default_partition(evidence),
        ports.unlisted_managers(evidence),
        ports.key_violations(evidence),
        managers.key_files(evidence),
        *(managers.further_protection(evidence, protection) for protection in further),
        managers.overrides(evidence),
    ]
