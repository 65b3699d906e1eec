"""Changes a partition's flags and multicast groups until they mean what is wanted."""

from __future__ import annotations

from collections.abc import Callable

from ..._model.multicast import GroupSettings
from ..._model.values import format_mgid
from .draft import Draft, flag_of
from .reading import deciding_rule
from .rules import IPOIB, SETTING_FLAGS

_FLAG_OF_SETTING = {setting: flag for flag, setting in SETTING_FLAGS.items()}


def set_settings(draft: Draft) -> None:
    """Set the flags and groups. The first two steps can change which rule decides the settings."""
    _set_ipoib(draft)
    _remove_groups(draft, lambda mgid: mgid not in draft.wanted.groups)
    _set_flags(draft)
    _set_groups(draft)


def _set_ipoib(draft: Draft) -> None:
    if not draft.wanted.ipoib:
        for rule in draft.rules:
            draft.set_flag(rule, IPOIB, [])
    elif not any(rule.ipoib for rule in draft.rules):
        draft.set_flag(deciding_rule(draft.rules), IPOIB, [IPOIB])


def _set_flags(draft: Draft) -> None:
    deciding = deciding_rule(draft.rules)
    for setting in _FLAG_OF_SETTING:
        value = getattr(draft.wanted.settings, setting)
        if value is None or (setting != "sl" and value == getattr(deciding.settings, setting)):
            continue
        flag = _FLAG_OF_SETTING[setting]
        texts = [] if value == getattr(GroupSettings(), setting) else _flag_texts(setting, value)
        for rule in draft.rules:
            has_flag = flag in map(flag_of, rule.text.header[1:])
            matters = setting == "sl" or rule is deciding or rule.ipoib or rule.groups or has_flag
            if matters and getattr(rule.settings, setting) != value:
                draft.set_flag(rule, flag, texts)


def _set_groups(draft: Draft) -> None:
    wanted, home = draft.wanted, deciding_rule(draft.rules)
    if wanted.settings.scope == GroupSettings().scope and any(
        not group.scope >= wanted.settings.scope for group in wanted.groups.values()
    ):
        draft.set_flag(home, "scope", [])  # A scope in the header would be added to each group's own.
    present = {group.mgid: group.settings for rule in draft.rules[::-1] for group in rule.groups[::-1]}
    missing = {mgid: group for mgid, group in wanted.groups.items() if present.get(mgid) != group}
    if missing:
        _remove_groups(draft, missing.__contains__)
        home.text.append([_group_text(mgid, group, home.settings) for mgid, group in missing.items()])


def _remove_groups(draft: Draft, is_doomed: Callable[[int], bool]) -> None:
    for rule in draft.rules:
        doomed = {group.token for group in rule.groups if is_doomed(group.mgid)}
        if doomed:
            rule.text.remove(doomed)
            rule.groups = [group for group in rule.groups if group.token not in doomed]


def _flag_texts(setting: str, value: int | frozenset[int]) -> list[str]:
    numbers = sorted(value) if isinstance(value, frozenset) else [value]
    return [f"{_FLAG_OF_SETTING[setting]}={number:{'#06x' if setting == 'q_key' else 'd'}}" for number in numbers]


def _group_text(mgid: int, group: GroupSettings, rule: GroupSettings) -> str:
    """The group's line. It always has a comma: without one, OpenSM looks for flags beyond the end of the line."""
    own = [setting for setting in _FLAG_OF_SETTING if getattr(group, setting) != getattr(rule.inherited(), setting)]
    flags = [text for setting in own for text in _flag_texts(setting, getattr(group, setting))]
    return f"mgid={format_mgid(mgid)}, {', '.join(flags)}".rstrip()
