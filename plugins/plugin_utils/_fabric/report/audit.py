"""What `audit` says and writes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....module_utils._model.errors import count_of
from ....module_utils._model.security_profile import PER_PORT
from ..audit.evidence import EXPOSED, GOOD, NOT_OFFERED, STATUSES, UNKNOWN, Check, Evidence
from .plan_json import Data

_WORDS = {EXPOSED: "exposed", UNKNOWN: "unknown", NOT_OFFERED: "not offered by this build", GOOD: "good"}
_MOST_FACTS = 3
# By their names in NVIDIA's cloud validation, with the check that is about each.
_NVIDIA_KEYS = {
    "management_key": "m_key",
    "aggregation_management_key": None,
    "vendor_specific_key": "vs_key_enable",
    "congestion_control_key": "cc_key_enable",
    "node2node_key": "n2n_key_enable",
    "manager2node_key": None,
}
_IS_CONFIGURED = {GOOD: True, EXPOSED: False, NOT_OFFERED: False, UNKNOWN: None}
_SOURCE = "ibfabric.core.audit"


def audit_text(checks: Sequence[Check], evidence: Evidence) -> str:
    by_status = {status: [check for check in checks if check.status == status] for status in STATUSES}
    lines = []
    for mend in dict.fromkeys(check.mend for check in by_status[EXPOSED]):
        for check in (check for check in by_status[EXPOSED] if check.mend == mend):
            lines += [f"Exposed: {check.id}", *(f"  {text}" for text in check.evidence[:_MOST_FACTS])]
        lines.append(f"  Mend: {mend}")
    for reason in dict.fromkeys(check.evidence[0] for check in by_status[UNKNOWN]):
        ids = ", ".join(check.id for check in by_status[UNKNOWN] if check.evidence[0] == reason)
        lines += [f"Unknown: {ids}", f"  {reason}"]
    for status in (NOT_OFFERED, GOOD):
        if by_status[status]:
            lines.append(f"{_WORDS[status].capitalize()}: {', '.join(check.id for check in by_status[status])}.")
    counts = ", ".join(f"{len(found)} {_WORDS[status]}" for status, found in by_status.items() if found)
    read = f"{count_of(len(evidence.reading.ports), 'port')} and {count_of(len(evidence.daemons), 'OpenSM')}"
    return "\n".join([*lines, f"Audited {read}: {counts}."])


def nvidia_keys(checks: Sequence[Check], evidence: Evidence, site: str, unread: str | None) -> Data:
    """The step output that IbKeysConfiguredCheck reads. `success` says only that the fabric was read."""
    by_id, partitions = {check.id: check for check in checks}, len(evidence.reading.partitions)
    has_partitions = None if evidence.port_gaps() and not partitions else partitions > 0
    keys = {"p_key": _key(has_partitions, f"The ports hold {count_of(partitions, 'P_Key')} besides the default one.")}
    for name, check_id in _NVIDIA_KEYS.items():
        if check_id:
            keys[name] = _key(_IS_CONFIGURED[by_id[check_id].status], " ".join(by_id[check_id].evidence))
        else:
            keys[name] = _key(None, "The audit does not read SHARP's keys.")
    keys["management_key"]["detail"] += f" {PER_PORT}: {_WORDS[by_id[PER_PORT].status]}."
    return {
        "success": not unread,
        "platform": "ibfabric",
        "site_id": site,
        "partitions_with_pkey": partitions,
        "keys": keys,
        **({"error": unread} if unread else {}),
    }


def _key(configured: bool | None, detail: str) -> dict[str, Any]:
    return {"configured": configured, "source": _SOURCE, "detail": detail}
