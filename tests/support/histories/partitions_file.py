"""What OpenSM makes of a partitions file. The judge compares this with the ports after every sweep that it asks for."""

import re

from support.histories.tables import DEFAULT_KEY, FULL, GUIDS, HOSTS, LEAVES, NAMES, SPINES, Table

_KEYWORDS = {"ALL": list(GUIDS), "ALL_CAS": HOSTS, "ALL_SWITCHES": LEAVES + SPINES, "ALL_ROUTERS": []}
_BITS = {"full": FULL, "limited": 0}


def tables_from(text, master):
    """Each port's table, where `text` is None for no file. Syntax that the histories never need is an error."""
    bits = {port: {DEFAULT_KEY: FULL if text is None or port == master else 0} for port in GUIDS}
    first = dict.fromkeys(GUIDS, DEFAULT_KEY)
    for key, flags, members in _rules(text) if text is not None else ():
        for member in members:
            word, membership = member.split("=")
            for port in _ports(word, master):
                bits[port][key] = _BITS[membership]
                if "indx0" in flags:
                    first[port] = key
                elif first[port] == key:
                    first[port] = DEFAULT_KEY
    return {
        port: Table(first[port] | own[first[port]], frozenset(key | bit for key, bit in own.items()))
        for port, own in bits.items()
    }


def without_key(text, key):
    """The text less that key's rules, or None if no rule is left."""
    rest = re.sub(rf"(?m)^\w*=0x0*{key:x}\b[^;]*;\n?", "", text or "")
    return rest if ";" in rest else None


def _rules(text):
    *rules, rest = re.sub(r"#.*|\s", "", text).split(";")
    assert rules, f"OpenSM would reject {text!r}"
    assert not rest, f"OpenSM would reject {text!r}"
    for rule in rules:
        head, members = rule.split(":")
        name, *flags = head.split(",")
        assert set(flags) <= {"ipoib", "indx0"}, rule
        yield int(name.split("=")[1], 16) & ~FULL, flags, filter(None, members.split(","))


def _ports(word, master):
    if word == "SELF":
        return [master]
    if word in _KEYWORDS:
        return _KEYWORDS[word]
    return [NAMES[int(word, 16)]]
