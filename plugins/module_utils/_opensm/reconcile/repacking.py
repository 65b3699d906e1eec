"""keep_pkey_indexes false, which mends tables that have run out of slots, and has a price.

OpenSM 3.3.23 then forgets its ports' keys, and gives no path records until it restarts with the option on.
"""

from __future__ import annotations

from collections.abc import Mapping

from ..._formats.opensm_conf import meaning
from ..._model.options import Build

OPTION = "keep_pkey_indexes"
WARNING = (
    f"with {OPTION} off, OpenSM 3.3.23 gives no path records, so most programs cannot connect. That lasts until it "
    "restarts with the option on."
)


def loses_paths(options: Mapping[str, str], build: Build) -> bool:
    """Of NVIDIA's build that is not known, so nothing is said of it."""
    return not build.is_nvidia and OPTION in build.defaults and not meaning(OPTION, options, build)
