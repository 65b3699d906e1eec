"""The role's step in this process, which costs far less than a module's."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._ufm.tasks import CONNECTION_OPTIONS, run_ufm_step

DEFAULTS = {
    **{name: spec.get("default") for name, spec in CONNECTION_OPTIONS.items()},
    "step": "apply",
    "method": "api",
    "fabric": None,
    "exclusive": False,
    "managed_pkeys": None,
    "backup": False,
    "lock_timeout": 30,
}


def step(route, partitions=None, **options):
    """`route` is an emulator's `login` or `files`."""
    return run_ufm_step({**DEFAULTS, **route, "partitions": partitions, **options}, False)


def failure(route, partitions=None, **options):
    with pytest.raises(FabricError) as caught:
        step(route, partitions, **options)
    return caught.value
