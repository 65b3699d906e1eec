"""The one exception that modules turn into a failure message."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class FabricError(Exception):
    """A failure that the operator can act on. Keyword arguments join the module's result."""

    def __init__(self, message: str, **result: object) -> None:
        super().__init__(message)
        self.result = result


@contextmanager
def located(where: str) -> Iterator[None]:
    """Prefix any failure inside the block with the place in the input that caused it."""
    try:
        yield
    except FabricError as error:
        error.args = (f"{where}: {error}",)
        raise


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known words, or nothing."""
    by_folded = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower(), by_folded, n=3, cutoff=0.7)
    return f" Did you mean {' or '.join(by_folded[name] for name in nearest)}?" if nearest else ""


def first_few(items: Iterable[str], limit: int = 8) -> str:
    """A list short enough for a message."""
    listed = list(items)
    more = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + more


def count_of(count: int, noun: str) -> str:
    """The number with its noun, as in "1 port", "5,007 ports" and "2 switches"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}{'es' if noun.endswith('ch') else 's'}"
