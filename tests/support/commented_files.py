"""Seeded partitions.conf files whose comments name what they are about, and edits of them."""

import re

KEYS = [0x10, 0x20, 0x30]
GROUPS = ["ff12::1", "ff12::2"]


def commented_file(rng, guids):
    """Comments are `# beside NAME n`, `# above NAME n` and `# header KEY n`. NAME is a GUID or a GID."""
    rules = [_rule(rng, key, guids) for key in KEYS for _each in range(rng.choice([1, 1, 2]))]
    text = "Default=0x7fff : ALL=limited, SELF=full;\n" + "".join(rules)
    numbers = iter(range(1000))
    return re.sub("%", lambda _match: str(next(numbers)), text)


def _rule(rng, key, guids):
    indent, gap = rng.choice(["  ", "    ", "\t", ""]), rng.choice([" ", "   ", "\t", ""])
    members = [(f"{guid:#018x}", rng.choice(["", "=full", "=limited"])) for guid in rng.sample(guids, rng.randrange(5))]
    members += [(gid, ",sl=1") for gid in GROUPS if rng.random() < 0.15]
    rng.shuffle(members)
    text = f"p{key}={key:#x}{rng.choice(['', ', indx0', ', defmember=full'])} :"
    header_comment = f"{gap}# header {key:#x} %" * (rng.random() < 0.4)
    if not members:
        return f"{text} ;{header_comment}\n"
    shares_header_line = len(members) > 1 and members[0][0] not in GROUPS and rng.random() < 0.2
    text += "" if shares_header_line else f"{header_comment}\n"
    for place, (name, rest) in enumerate(members):
        if rng.random() < 0.3 and (place or not shares_header_line):
            text += f"{indent}# above {name} %\n" * rng.choice([1, 1, 2])
        end = ";" if place == len(members) - 1 else "" if name in GROUPS else rng.choice([",", ",", ""])
        text += f"{indent}{'mgid=' * (name in GROUPS)}{name}{rest}{end}"
        text += f"{gap}# beside {name} %" * (rng.random() < 0.7) + "\n"
    return text


def membership_task(rng, guids):
    """Partitions for an ib_partition task, which adds, removes and moves members, and changes their grants."""
    partitions = []
    for key in rng.sample(KEYS, rng.choice([1, 2, 3])):
        if rng.random() < 0.1:
            partitions.append({"pkey": key, "state": "absent"})
            continue
        chosen = [f"{guid:#018x}" for guid in rng.sample(guids, rng.randrange(len(guids)))]
        chosen += ["ALL_CAS"] * (rng.random() < 0.2)
        mode, members = rng.choice(["exact", "exact", "add", "remove"]), {}
        for member in chosen:
            members.setdefault(rng.choice(["full", "limited"]), []).append(member)
        partitions.append({"pkey": key, "members_mode": mode, "members": members})
        if mode != "remove" and rng.random() < 0.3:
            partitions[-1]["index0"] = rng.choice([True, False, chosen[:2]])
        if rng.random() < 0.3:
            groups = rng.sample(GROUPS, rng.randrange(3))
            partitions[-1]["multicast_groups"] = [{"mgid": gid, "sl": rng.choice([1, 2])} for gid in groups]
    return partitions


def without_comments(content):
    return re.sub(rb"#.*", b"", content)
