"""The grammar of qos-policy.conf, as OpenSM has it: text to blocks and their entries."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from ..._model.errors import FabricError
from ..c_numbers import leading_number

# What each block may hold: other blocks, and entries with the kind of their value.
_BLOCKS: dict[str, dict[str, str]] = {
    "": dict.fromkeys(("qos-ulps", "port-groups", "qos-setup", "qos-levels", "qos-match-rules"), "block"),
    "qos-ulps": {
        **dict.fromkeys(("default:", "sdp:", "rds:", "iser:", "ipoib:"), "number"),
        **dict.fromkeys(("sdp,port-num", "rds,port-num", "iser,port-num", "ipoib,pkey"), "ranges_and_sl"),
        **dict.fromkeys(("srp,target-port-guid", "any,service-id", "any,pkey"), "ranges_and_sl"),
        **{f"any,{end}-port-guid": "ranges_and_sl" for end in ("source", "target", "source-target")},
    },
    "port-groups": {"port-group": "block"},
    "port-group": {
        "name:": "text",
        "use:": "text",
        "port-guid:": "ranges",
        "pkey:": "ranges",
        "port-name:": "texts",
        "partition:": "texts",
        "node-type:": "node_types",
    },
    "qos-setup": {"vlarb-tables": "block", "sl2vl-tables": "block"},
    "vlarb-tables": {"vlarb-scope": "block"},
    "vlarb-scope": {
        "group:": "texts",
        "across:": "texts",
        "vlarb-high:": "pairs",
        "vlarb-low:": "pairs",
        "vl-high-limit:": "number",
    },
    "sl2vl-tables": {"sl2vl-scope": "block"},
    "sl2vl-scope": {
        **dict.fromkeys(("group:", "across:", "across-from:", "across-to:"), "texts"),
        "from:": "ports",
        "to:": "ports",
        "sl2vl-table:": "numbers",
    },
    "qos-levels": {"qos-level": "block"},
    "qos-level": {
        "name:": "text",
        "use:": "text",
        "path-bits:": "ranges",
        "pkey:": "ranges",
        **dict.fromkeys(("sl:", "mtu-limit:", "rate-limit:", "packet-life:"), "number"),
    },
    "qos-match-rules": {"qos-match-rule": "block"},
    "qos-match-rule": {
        "use:": "text",
        "qos-level-name:": "text",
        "source:": "texts",
        "destination:": "texts",
        **dict.fromkeys(("qos-class:", "service-id:", "pkey:"), "ranges"),
    },
}
_KINDS = {word: kind for words in _BLOCKS.values() for word, kind in words.items()}
_KINDS.update({f"end-{name}": "end" for name in _BLOCKS if name})


def _pattern(word: str) -> str:
    if word in _BLOCKS["qos-ulps"]:  # Only the names of protocols may be in any letter case.
        word = re.sub("^[a-z]+", lambda name: f"(?i:{name[0]})", word)
    return re.sub("(,|:$)", r"[ \\t]*\1[ \\t]*", word)


_TOKEN = (
    r"(?P<newline>#.*\n|[ \t]*\n)|(?P<blank>[ \t]+)|(?P<number>0[xX][0-9a-fA-F]+|[0-9]+)"
    f"|(?P<word>{'|'.join(map(_pattern, sorted(_KINDS, key=len, reverse=True)))})"
    r'|(?P<node_type>(?i:router|ca|switch|self|all))|(?P<mark>[-:,*])|"(?P<quoted>[^"]*)"|(?P<text>.)'
)


class Token(NamedTuple):
    kind: str  # A word of the grammar, a mark, or number, node_type, text or end of file.
    text: str
    line: int


class Entry(NamedTuple):
    word: str
    value: Any
    line: int


@dataclass
class Block:
    name: str
    line: int
    entries: list[Entry] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)

    def values(self, word: str) -> list[Any]:
        return [entry.value for entry in self.entries if entry.word == word]

    def items(self, word: str) -> list[Any]:
        return [item for value in self.values(word) for item in value]

    def walk(self) -> Iterator[Block]:
        for block in self.blocks:
            yield block
            yield from block.walk()


def parse(text: str) -> Block:
    return _Parser(text).block("", 1)


def reject(line: int, cause: str) -> NoReturn:
    raise FabricError(f"line {line}: {cause}", line=line)


def _tokens(text: str) -> Iterator[Token]:
    """The text's tokens. An entry's word decides how the rest of its line is read."""
    line, modes = 1, set[str]()
    for match in re.finditer(_TOKEN, text):
        kind, found = str(match.lastgroup), match[str(match.lastgroup)]
        if kind == "newline":
            modes = set()
        elif "use:" in modes:
            yield Token("text", found, line)
        elif kind == "word":
            word = re.sub("[ \t]", "", found).lower()
            modes.update((word, _KINDS[word]))
            yield Token(word, found, line)
        elif kind == "node_type" and "node_types" in modes:
            yield Token(kind, found, line)
        elif kind in ("number", "mark") and (found == "," or not modes & {"text", "texts"}):
            yield Token(found if kind == "mark" else kind, found, line)
        elif kind != "blank":
            yield Token("text", found, line)
        line += match[0].count("\n")
    yield Token("end of file", "", line)


class _Parser:
    def __init__(self, text: str) -> None:
        self._source, self._tokens = text, _tokens(text)
        self._next = next(self._tokens)

    def block(self, name: str, line: int) -> Block:
        block, words = Block(name, line), _BLOCKS[name]
        end = f"end-{name}" if name else "end of file"
        while not self._skip(end):
            token = self._take(*words, end)
            if words[token.kind] == "block":
                block.blocks.append(self.block(token.kind, token.line))
            else:
                block.entries.append(Entry(token.kind, self._value(words[token.kind]), token.line))
        if name in ("qos-ulps", "port-groups") and not (block.entries or block.blocks):
            reject(line, f"{name} is empty. Remove it.")
        return block

    def _value(self, kind: str) -> Any:
        if kind == "ranges_and_sl":
            return self._list(self._range), self._number_after(":")
        if kind == "ports" and self._skip("*"):
            return []
        items: dict[str, Callable[[], Any]] = {
            "texts": self._text,
            "numbers": self._number,
            "ranges": self._range,
            "ports": self._range,
            "pairs": lambda: (self._number(), self._number_after(":")),
            "node_types": self._node_type,
        }
        if kind in items:
            return self._list(items[kind])
        return self._text() if kind == "text" else self._number()

    def _node_type(self) -> str:
        return self._take("node_type").text.upper()

    def _list(self, item: Callable[[], Any]) -> list[Any]:
        items = [item()]
        while self._skip(","):
            items.append(item())
        return items

    def _text(self) -> str:
        parts = [self._take("text").text]
        while self._next.kind == "text":
            parts.append(self._take("text").text)
        return "".join(parts).strip(" \t\n\v\f\r")

    def _number(self) -> int:
        return leading_number(self._take("number").text)[0]

    def _number_after(self, mark: str) -> int:
        self._take(mark)
        return self._number()

    def _range(self) -> tuple[int, int]:
        first = self._number()
        last = self._number() if self._skip("-") else first
        return min(first, last), max(first, last)

    def _skip(self, kind: str) -> bool:
        if self._next.kind != kind:
            return False
        self._take(kind)
        return True

    def _take(self, *kinds: str) -> Token:
        token = self._next
        if token.kind not in kinds:
            if token.text == "\r":
                reject(token.line, "it ends in CR. Save the file with LF line ends.")
            if token.line == 1 and self._source.startswith(("\xef\xbb\xbf", "\xff\xfe", "\xfe\xff")):
                reject(1, "it starts with a byte-order mark. Save the file as UTF-8 without one.")
            shown = self._source.split("\n")[token.line - 1].strip()[:60] if token.text else ""
            reject(token.line, f"expected {' or '.join(kinds)}, {f'in {shown!a}' if shown else 'but the file ends'}.")
        self._next = next(self._tokens, token)
        return token
