"""The controller's libraries are imported late, so that their absence is a message and not a broken plugin."""

from __future__ import annotations

from importlib.util import find_spec

from ansible.errors import AnsibleError
from ansible.module_utils.basic import missing_required_lib


def require_libraries() -> None:
    for name in ("ClusterShell", "jsonschema"):
        if not find_spec(name):
            raise AnsibleError(missing_required_lib(name, reason="for the fabric role and the ports lookup"))
