"""GUIDs, keys, MTUs and rates: from what users type to numbers, and back."""

from __future__ import annotations

import re
from ipaddress import IPv6Address

from ansible.module_utils.parsing.convert_bool import boolean

from .errors import FabricError

DEFAULT_PKEY = 0x7FFF
FULL_MEMBER_BIT = 0x8000

MTU_BYTES = {1: 256, 2: 512, 3: 1024, 4: 2048, 5: 4096}
RATE_GBPS: dict[int, float] = {
    2: 2.5, 3: 10, 4: 30, 5: 5, 6: 20, 7: 40, 8: 60, 9: 80, 10: 120, 11: 14, 12: 56, 13: 112,
    14: 168, 15: 25, 16: 100, 17: 200, 18: 300, 19: 28, 20: 50, 21: 400, 22: 600, 23: 800, 24: 1200,
}  # fmt: skip

_HEX = re.compile(r"(0x)?([0-9a-f]+)")
_USUAL_GUID = re.compile(r"0x(?!0{16})[0-9a-f]{16}")
_SHORTEST_BARE_GUID = 13  # Fewer digits without 0x could be a host name, such as c001.
# Where a name could stand too, this is taken for a GUID, even a bad one.
LOOKS_LIKE_GUID = re.compile(r"0x\w*|[0-9a-f]{13,}|[0-9a-f]{1,4}(:[0-9a-f]{1,4}){3,}", re.IGNORECASE)


def format_guid(guid: int) -> str:
    return f"0x{guid:016x}"


def guid_and_description(guid: int, description: str) -> str:
    """Both, for messages. Only the GUID is sure: a host chooses its own description."""
    return f"{format_guid(guid)} {description!r}"


def format_pkey(pkey: int) -> str:
    return f"0x{pkey:04x}"


def parse_guid(value: object) -> int:
    """A GUID in any usual spelling. Numbers that YAML may have made from another spelling are refused."""
    if isinstance(value, str) and _USUAL_GUID.fullmatch(value):
        return int(value, 16)
    if isinstance(value, int) and not isinstance(value, bool):
        if value < 1 << 48 or len(str(value)) == 16 or value >> 64:
            raise FabricError(
                f"YAML read a GUID as the number {value}, which several spellings produce: quote this value."
            )
        return value
    guid = int(_guid_digits(value), 16)
    if not 0 < guid < 1 << 64:
        raise FabricError(f"{value!r} is not a GUID: it must have 1 to 16 hex digits, not all zero.")
    return guid


def _guid_digits(value: object) -> str:
    text = str(value).strip().lower()[:100]
    if re.fullmatch(r"[0-9a-f]{1,2}(:[0-9a-f]{1,2}){7}|[0-9a-f]{1,4}(:[0-9a-f]{1,4}){3}", text):
        groups = text.split(":")
        return "".join(group.zfill(16 // len(groups)) for group in groups)
    match = _HEX.fullmatch(text)
    if not match or not (match[1] or len(text) >= _SHORTEST_BARE_GUID):
        raise FabricError(f"{value!r} is not a GUID. Write one as 0x0002c90300a00011.")
    if text.isdigit() and len(text) != 16 and not text.startswith("0"):
        raise FabricError(f"{value!r} could be 0x{text} or the decimal for {int(text):#x}. Write the one you mean.")
    return match[2]


def parse_pkey(value: object) -> int:
    """A partition's identity: the low 15 bits of its key."""
    text = str(value).strip().lower()[:100]
    if isinstance(value, int) and not isinstance(value, bool):
        number = value
    elif re.fullmatch(r"[0-9]+", text):
        raise FabricError(
            f"the key {value!r} could be 0x{text} or the decimal for {int(text):#x}. Write the one you mean, with 0x."
        )
    elif _HEX.fullmatch(text):
        number = int(text, 16)
    else:
        raise FabricError(f"{value!r} is not a partition key. Write one as 0x0010.")
    if not 0 < number <= 0xFFFF or number == FULL_MEMBER_BIT:
        raise FabricError(f"the key {number:#x} is out of range: keys run from 0x0001 to 0x7fff, plus 0x8000 or not.")
    return number & ~FULL_MEMBER_BIT


def parse_pkey_set(value: object) -> frozenset[int]:
    """Keys given as `all`, or as any mix of keys and ranges like `0x10-0xfff`."""
    keys: set[int] = set()
    for item in value.split(",") if isinstance(value, str) else as_list(value):
        if str(item).strip().lower() == "all":
            keys.update(range(1, FULL_MEMBER_BIT))
        elif isinstance(item, str) and "-" in item:
            first, last = (parse_pkey(end) for end in item.split("-", 1))
            if first > last:
                raise FabricError(f"the range {item!r} runs backwards, from {first:#x} to {last:#x}.")
            keys.update(range(first, last + 1))
        else:
            keys.add(parse_pkey(item))
    return frozenset(keys)


def parse_number(value: object, lowest: int, highest: int) -> int:
    """A whole number, or its decimal or 0x spelling. The message omits the value, which may be a secret."""
    text = str(value).strip().lower()
    if re.fullmatch(r"0[0-9]+", text) and not re.fullmatch(r"0+[0-7]", text):
        raise FabricError("a leading zero could mean octal, decimal or hex. Drop it, or write 0x for hex.")
    if re.fullmatch(r"-?[0-9]{1,80}|0x[0-9a-f]+", text):
        number = int(text, 16 if text.startswith("0x") else 10)
        if lowest <= number <= highest:
            return number
    top = f"{highest:#x}" if highest > 0xFFFF else highest
    raise FabricError(f"must be a whole number from {lowest} to {top}.")


def parse_mtu(value: object) -> int:
    """OpenSM's code for an MTU given in bytes or as that code."""
    for code, size in MTU_BYTES.items():
        if str(value).strip() in (str(code), str(size)):
            return code
    raise FabricError(f"{value!r} is not an InfiniBand MTU. Use 256, 512, 1024, 2048 or 4096.")


def parse_rate(value: object) -> int:
    """OpenSM's code for a rate in Gb/s."""
    for code, gbps in RATE_GBPS.items():
        if str(value).strip() in (str(gbps), str(float(gbps))):
            return code
    rates = ", ".join(map(str, sorted(RATE_GBPS.values())))
    raise FabricError(f"{value!r} is not an InfiniBand rate. Give Gb/s, not OpenSM's code: {rates}.")


def parse_mgid(value: object) -> int:
    try:
        address = IPv6Address(str(value).strip())
    except ValueError:
        raise FabricError(f"{value!r} is not a multicast GID. Write one as ff12:401b::16.") from None
    if not address.is_multicast or address.scope_id:
        raise FabricError(f"{value!r} is not a multicast GID: those start with ff.")
    return int(address)


def format_mgid(mgid: int) -> str:
    return str(IPv6Address(mgid))


def items_of(value: object) -> list[object]:
    """A list, or text with commas."""
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else as_list(value)


def as_list(value: object) -> list[object]:
    """The value as a list. Users write a lone item without brackets."""
    if value is None:
        return []
    return list(value) if isinstance(value, (list, tuple)) else [value]


def truth_of(value: object) -> bool | None:
    """True or false for Ansible's spellings of them, and None for any other value."""
    try:
        return bool(boolean(str(value)))
    except TypeError:
        return None


def readable_time(time: str) -> str:
    """A time of a record, which is in ISO 8601 and UTC, to the second."""
    return f"{time[:19].replace('T', ' ')} UTC"


def printable(text: str) -> str:
    """Text from the fabric or from a user, without what a terminal would obey."""
    return "".join(char if char.isprintable() else "?" for char in text)
