# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from textwrap import indent

_GROUP_FIELDS = r"""
mtu:
  description: The MTU in bytes, from V(256) to V(4096), or OpenSM's code V(1) to V(5). OpenSM's default is V(2048).
  type: raw
rate_gbps:
  description: The rate in Gb/s, such as V(100), never OpenSM's code. OpenSM's default is V(10).
  type: raw
sl:
  description: The service level, V(0) to V(15). OpenSM uses it only when its option C(qos) is on.
  type: raw
scope:
  description: The multicast scope, V(1) to V(15), or a list of them. OpenSM's default is V(2), link-local.
  type: raw
q_key:
  description: The Q_Key. With the default of V(0), IP groups get V(0x0b1b).
  type: raw
tclass:
  description: The traffic class, V(0) to V(255).
  type: raw
flow_label:
  description: The flow label, V(0) to V(0xfffff).
  type: raw
"""

_FIELDS = rf"""
name:
  description: A label, without commas, colons, semicolons, equals or hash signs. By default it is made from the key.
  type: str
state:
  description: Whether the partition exists. The default partition always does.
  type: str
  choices: [present, absent]
  default: present
members:
  description:
    - Port GUIDs and the keywords V(ALL), V(ALL_CAS), V(ALL_SWITCHES), V(ALL_ROUTERS) and V(SELF), by membership.
      V(SELF) is the port of the master subnet manager. NVIDIA's OpenSM also has V(ALL_VCAS).
    - Where two members name one port, the narrower wins. V(SELF) is the narrowest, then come GUIDs, then V(ALL_CAS)
      and its kin, then V(ALL).
    - A GUID may have colons or C(0x), in any letter case. Quote it, because YAML reads some GUIDs as other numbers.
  type: dict
  suboptions:
    full:
      description: Members that can talk to every other member.
      type: raw
    limited:
      description: Members that can talk only to full members.
      type: raw
    both:
      description: Members that get both forms of the key if OpenSM's option C(allow_both_pkeys) is on, else full.
      type: raw
members_managed:
  description: Set V(false) to leave the members to another owner, such as a scheduler, even with O(exclusive).
  type: bool
  default: true
ipoib:
  description: Whether OpenSM creates the partition's IPoIB broadcast group, with the MTU, rate and so on given here.
  type: bool
index0:
  description:
    - Whether the key goes into the first slot of the members' tables, which many programs use without asking.
    - A port has one first slot, and both ends need the same key there. Programs must ask for any other key.
    - V(true), V(false), or a list of the members that get it. When members are added or removed, so is such a list.
  type: raw
{_GROUP_FIELDS}
multicast_groups:
  description: All other groups that OpenSM creates in the partition. They take the partition's settings by default.
  type: list
  elements: dict
  suboptions:
    mgid:
      description: The multicast GID. In an IP group, such as V(ff12:401b::16), OpenSM fills in the key.
      type: str
      required: true
{indent(_GROUP_FIELDS, " " * 4)}
"""

_PKEY = "The partition's key, and its identity. The top bit does not count, so V(0x8010) is the same as V(0x10)."
_MODES = """
    - V(exact) makes the members those listed, over all three memberships.
    - V(add) adds members or changes their membership, and keeps the others.
    - V(remove) takes members out whatever their membership, and fails if a keyword would still admit one.
"""


class ModuleDocFragment:
    # Annotated, because the yamllint of ansible-test crashes on a plain assignment of an f-string.
    MANY: str = rf"""
options:
  partitions:
    description: Partitions to change together, in one write. A field that is left out keeps its present value.
    type: list
    elements: dict
    suboptions:
      pkey:
        description: {_PKEY}
        type: raw
        required: true
      members_mode:
        description:
          - How the members are meant, if not as for the whole task.
{indent(_MODES, " " * 6)}
        type: str
        choices: [exact, add, remove]
{indent(_FIELDS, " " * 6)}
  exclusive:
    description:
      - The partitions listed are the whole truth within O(managed_pkeys). Others are removed, and fields that are
        left out return to their defaults, except for the name.
      - The default partition changes only when it is listed.
    type: bool
    default: false
  managed_pkeys:
    description:
      - The keys that this task owns, as V(all) or as a list of keys and ranges like V(0x10-0xfff).
      - Required with O(exclusive). A listed partition outside them is an error.
    type: raw
"""

    ONE: str = rf"""
options:
  pkey:
    description:
      - {_PKEY}
      - Give this and the other fields of one partition, or else O(partitions).
    type: raw
  members_mode:
    description:
{indent(_MODES, " " * 2)}
    type: str
    choices: [exact, add, remove]
    default: exact
{indent(_FIELDS, " " * 2)}
"""
