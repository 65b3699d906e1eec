"""YAML as lists and dicts, built from the events of PyYAML's parser.

PyYAML's own loader first makes a node of every value, which takes several times the time and memory.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

from .._model import limits
from .._model.errors import FabricError, located
from .._model.values import as_list

_DEEPEST = _MOST_ALIASED = 20
_MERGE_KEY = "<<"


def read_yaml(text: str) -> Any:
    """What `yaml.safe_load` gives, except that a repeated key and an alias of much data are refused."""
    limits.YAML_MARKS.check(sum(map(text.count, ",:-[{")))
    try:
        yaml = import_module("yaml")
    except ImportError:
        message = "reading it needs PyYAML on this host. Install python3-yaml or python3-pyyaml."
        raise FabricError(message, unread_yaml=text) from None  # The task's action then reads it on the controller.
    try:
        return _Builder(yaml, text).document()
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:  # Bad values raise all these.
        raise FabricError(f"it is not valid YAML: {error}") from None


class _Builder:
    def __init__(self, yaml: Any, text: str) -> None:
        self._yaml, self._loader = yaml, getattr(yaml, "CSafeLoader", yaml.SafeLoader)(text)
        self._events = iter(self._loader.get_event, None)
        self._anchors: dict[str, Any] = {}
        self._aliased_characters = 0
        self._unquoted: dict[str, Any] = {_MERGE_KEY: _MERGE_KEY}  # Keys and numbers repeat on every line.

    def document(self) -> Any:
        starts = (event for event in self._events if isinstance(event, self._yaml.NodeEvent))
        documents = [self._value(event, 0) for event in starts]
        if len(documents) > 1:
            raise FabricError("it holds several YAML documents. Keep one.")
        return documents[0] if documents else None

    def _value(self, event: Any, depth: int) -> Any:
        kind, yaml = type(event), self._yaml
        if kind is yaml.ScalarEvent:
            if event.tag:
                value = self._scalar(event)
            elif event.style:
                value = event.value
            elif event.value in self._unquoted:
                value = self._unquoted[event.value]
            else:
                value = self._unquoted[event.value] = self._scalar(event)
        elif kind is yaml.AliasEvent:
            return self._aliased(event)
        elif depth > _DEEPEST:
            raise _error_at(event, f"it is nested more than {_DEEPEST} deep. Is it the right file?")
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = self._sequence(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _scalar(self, event: Any) -> Any:
        tag = event.tag or self._loader.resolve(self._yaml.ScalarNode, event.value, event.implicit)
        return self._loader.construct_document(self._yaml.ScalarNode(tag, event.value, event.start_mark))

    def _sequence(self, depth: int) -> list[Any]:
        items = []
        for event in self._events:
            if isinstance(event, self._yaml.SequenceEndEvent):
                break
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[Any, Any]:
        mapping: dict[Any, Any] = {}
        for event in self._events:
            if isinstance(event, self._yaml.MappingEndEvent):
                break
            key = self._value(event, depth)
            if key in mapping:  # YAML keeps the later one, and the other's ports would vanish.
                raise _error_at(event, f"{key} is listed twice. Put its entries together.")
            mapping[key] = self._value(next(self._events), depth)
        if _MERGE_KEY in mapping:
            merged: list[Any] = as_list(mapping.pop(_MERGE_KEY))
            for defaults in merged:
                mapping = {**defaults, **mapping}
        return mapping

    def _aliased(self, event: Any) -> Any:
        """The anchor's value. It must be small and flat, or a short file could stand for billions of values."""
        if event.anchor not in self._anchors:
            raise _error_at(event, f"the alias *{event.anchor} has no anchor before it.")
        value = self._anchors[event.anchor]
        parts = value.values() if isinstance(value, dict) else as_list(value)
        if len(parts) > _MOST_ALIASED or any(isinstance(part, (dict, list)) for part in parts):
            raise _error_at(event, f"the alias *{event.anchor} stands for more than one entry. Write it out.")
        self._aliased_characters += len(str(value))
        with located(f"line {event.start_mark.line + 1}"):
            limits.ALIASED_CHARACTERS.check(self._aliased_characters)
        return value


def _error_at(event: Any, message: str) -> FabricError:
    return FabricError(f"line {event.start_mark.line + 1}: {message}")
