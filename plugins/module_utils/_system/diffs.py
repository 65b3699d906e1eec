"""A file's change as Ansible shows it."""

from __future__ import annotations

from .._formats.opensm_conf import masked
from .files import FileChange


def diff_of(change: FileChange, is_options_file: bool = False) -> dict[str, str]:
    if is_options_file:
        before, after = masked(change.before), masked(change.after, change.before or b"")
    else:
        before, after = ((content or b"").decode("utf-8", "replace") for content in (change.before, change.after))
    return {"before_header": str(change.path), "after_header": str(change.path), "before": before, "after": after}
