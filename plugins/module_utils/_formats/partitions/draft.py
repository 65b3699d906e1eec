"""The rules of one partition while they are being edited."""

from __future__ import annotations

from dataclasses import dataclass

from ..._model.partition import Partition
from ..._model.values import format_pkey
from .reading import Dialect
from .rules import INDEX0, RuleMeaning, flag_name, name_and_key, read_rule
from .tree import Document, RuleText, Token, split_pair


@dataclass
class Draft:
    """A partition's rules and what they should come to mean. Whoever changes a rule's text rereads it."""

    document: Document
    rules: list[RuleMeaning]
    wanted: Partition
    dialect: Dialect

    @property
    def written_name(self) -> str:
        return self.wanted.name.encode().decode("latin-1")

    def add_rule(self, index0: bool, after: RuleMeaning | None = None) -> RuleMeaning:
        """A new rule without members, by default after the partition's last."""
        text = RuleText([Token("", f"{self.written_name}={format_pkey(self.wanted.pkey)}")], tail=" ")
        last = after or (self.rules[-1] if self.rules else None)
        self.document.add(text, after=last.text if last else None)
        rule = RuleMeaning(text, self.wanted.pkey)
        self.rules.insert(self.rules.index(last) + 1 if last else 0, rule)
        self.set_flag(rule, INDEX0, [INDEX0] if index0 else [])
        if last and last.settings.sl:  # The last rule's sl is the partition's.
            self.set_flag(rule, "sl", [f"sl={last.settings.sl}"])
        return rule

    def set_flag(self, rule: RuleMeaning, flag: str, texts: list[str]) -> None:
        """Put the texts in place of all uses of the flag."""
        header = rule.text.header
        places = [place for place, token in enumerate(header) if place and flag_of(token) == flag]
        if places or texts:
            start, lead = (places[0], header[places[0]].lead) if places else (len(header), ", ")
            later = [token for token in header[start:] if flag_of(token) != flag]
            header[start:] = [*(Token(lead, text) for text in texts), *later]
            self.reread(rule)

    def reread(self, rule: RuleMeaning) -> None:
        vars(rule).update(vars(read_rule(rule.text, rule.pkey, self.dialect.extra_keywords)))


def flag_of(token: Token) -> str | None:
    return flag_name(split_pair(token.text)[0])


def pin_key(rule: RuleText, pkey: int) -> None:
    """Write out the key that OpenSM generated."""
    rule.header[0].text = f"{name_and_key(rule)[0]}={format_pkey(pkey)}"
