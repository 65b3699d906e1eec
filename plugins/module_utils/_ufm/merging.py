"""What partitions.conf.user_ext should say, and what the file that UFM generates must then hold."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from .._formats.partitions.editing import Edit, edit_partitions
from .._formats.partitions.findings import rejection
from .._formats.partitions.mending import without_editor_marks
from .._formats.partitions.reading import NVIDIA_DIALECT, Dialect, PartitionsConf, interpret, merge_rules, read
from .._formats.partitions.syntax import parse
from .._model.edits import plan_partitions
from .._model.errors import FabricError, first_few
from .._model.partition import Partition
from .._model.requests import Intent, PartitionRequest
from .._model.values import DEFAULT_PKEY, format_pkey
from .default_partition import as_ufm_keeps, memberships, require_settings_as_asked

WHOLE = NVIDIA_DIALECT  # UFM runs NVIDIA's OpenSM.
FRAGMENT = replace(WHOLE, fragment=True)


@dataclass(frozen=True)
class Merge:
    edit: Edit
    keys: frozenset[int]  # Those that the fragment defines, or did until now. UFM's own may change at any time.
    expected: dict[int, Partition]

    def problem_with(self, generated: bytes | None) -> str | None:
        conf = read(generated, WHOLE)
        if not conf.exists:
            return "it is missing."
        if finding := rejection(conf, generated or b""):
            return f"OpenSM rejects it: {finding}"
        wrong = [key for key in sorted(self.keys) if conf.partitions.get(key) != self.expected.get(key)]
        if memberships(conf.partitions[DEFAULT_PKEY]) != memberships(self.expected[DEFAULT_PKEY]):
            wrong.append(DEFAULT_PKEY)
        return f"it does not have {first_few(map(format_pkey, wrong))} as asked." if wrong else None


def plan_merge(fragment: bytes | None, generated: bytes, intent: Intent, unsettled: Collection[int] = ()) -> Merge:
    """The fragment's edit and what must follow. `unsettled` are the keys that it had in a run that did not finish."""
    whole, part = _as_meant(generated, WHOLE), _as_meant(fragment or b"", FRAGMENT)
    # More rules in the generated file than in the fragment: UFM defines that key too.
    shared = {key for key, rules in part.rules_by_key.items() if len(whole.rules_by_key.get(key, ())) > len(rules)}
    ours = frozenset(({*part.partitions} - shared | {*unsettled}) - {DEFAULT_PKEY})
    ufms = whole.partitions.keys() - ours - {DEFAULT_PKEY}

    present = _merged(whole, part, ours)
    planned = plan_partitions(present, intent)
    if taken := [present[key].label for key in sorted(ufms) if _unnamed(planned.get(key)) != _unnamed(present[key])]:
        unquarantined = plan_partitions(present, replace(intent, quarantine=frozenset()))
        advice = (
            "Take the quarantined ports out of it with ufm_partition and members_mode: remove, and run again."
            if all(_unnamed(unquarantined.get(key)) == _unnamed(present[key]) for key in ufms)
            else "Use ufm_method: api for it, or leave it out of the partitions and of managed_pkeys."
        )
        raise FabricError(
            f"this would change {first_few(taken)}, which UFM defines itself, out of this file's reach. {advice} "
            "If its rule was taken out of this file by hand, run UFM's sync script first."
        )
    require_settings_as_asked(present[DEFAULT_PKEY], planned[DEFAULT_PKEY], intent)

    requests = [request for request in intent.requests if request.pkey not in {*ufms, DEFAULT_PKEY}]
    kept = as_ufm_keeps(planned[DEFAULT_PKEY])
    if memberships(present[DEFAULT_PKEY]) not in (memberships(kept), memberships(planned[DEFAULT_PKEY])):
        requests.append(_default_rule(present[DEFAULT_PKEY], kept, part))
    managed = None if intent.managed_pkeys is None else intent.managed_pkeys - ufms
    edit = edit_partitions(fragment, replace(intent, requests=requests, managed_pkeys=managed), FRAGMENT)
    keys = ours | (edit.after.partitions.keys() - ufms - {DEFAULT_PKEY})
    return Merge(edit, frozenset(keys), _merged(whole, edit.after, keys))


def _as_meant(content: bytes, dialect: Dialect) -> PartitionsConf:
    """The rules up to any error, since a broken fragment breaks both files and must still be mendable."""
    if not (conf := read(content, dialect)).error:
        return conf
    text, _marks = without_editor_marks(content.decode("latin-1"))
    return replace(interpret(parse(text), dialect), error=None)


def _merged(whole: PartitionsConf, part: PartitionsConf, keys: Collection[int]) -> dict[int, Partition]:
    """The partitions once the fragment follows UFM's own rules."""
    default_rules = [*whole.rules_by_key.get(DEFAULT_PKEY, ()), *part.rules_by_key.get(DEFAULT_PKEY, ())]
    return {
        **{key: partition for key, partition in whole.partitions.items() if key not in keys},
        **{key: partition for key, partition in part.partitions.items() if key in keys},
        DEFAULT_PKEY: merge_rules(DEFAULT_PKEY, default_rules, WHOLE),
    }


def _default_rule(present: Partition, planned: Partition, part: PartitionsConf) -> PartitionRequest:
    """The fragment's rule for 0x7fff. It names ALL, so it overrides every membership in UFM's, and nothing else."""
    rule = part.partitions.get(DEFAULT_PKEY) or Partition(DEFAULT_PKEY, present.name)
    return PartitionRequest(
        DEFAULT_PKEY,
        name=rule.name,
        members=planned.members,
        index0=planned.with_index0(present.index0).index0,
        ipoib=rule.ipoib,
        settings={**vars(rule.settings), "sl": present.settings.sl or 0},
        groups={mgid: vars(group) for mgid, group in rule.groups.items()},
    )


def _unnamed(partition: Partition | None) -> Partition | None:
    return replace(partition, name="") if partition else None
