"""What an operator is given, and what it returns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from cardproof.core.records.prompts import Edit, GateDecision, Mutant, Rejection, Seed
from cardproof.core.text import short_hash
from cardproof.stages.mutate.groups import mentions
from cardproof.stages.mutate.meaning import CARRYING, Meanings
from cardproof.stages.mutate.words import Word, article_for, capitalised, sentence_spans, tagged, verbatim_spans

Change = tuple[int, int, str]  # Put this text from one offset to the other.
_ARTICLE = re.compile(r"\b(?:[Aa]|[Aa]n) $")


@dataclass(frozen=True)
class Draft:
    """A seed's last turn, after the edits made so far."""

    seed: Seed
    meanings: Meanings
    edits: tuple[Edit, ...] = ()

    @property
    def text(self) -> str:
        return self.edits[-1].result if self.edits else self.seed.prompt

    @property
    def words(self) -> tuple[Word, ...]:
        return tagged(self.text)

    @property
    def matched(self) -> bool:
        """Its result is compared with a key's or a twin's, so only edits that cannot shift the answer will do."""
        return self.seed.key is not None or self.seed.pair is not None

    def then(self, edit: Edit) -> "Draft":
        return Draft(self.seed, self.meanings, (*self.edits, edit))

    def mutant(self, fidelity: float) -> Mutant:
        identifier = short_hash(self.seed.id, self.text)
        return Mutant(id=identifier, seed_id=self.seed.id, text=self.text, edits=self.edits, fidelity=fidelity)

    def rejection(self, decision: GateDecision) -> Rejection:
        return Rejection(operator=self.edits[-1].operator, check=decision.check, reason=decision.reason, text=self.text)

    @property
    def keeps_its_key(self) -> bool:
        """Whether a keyed seed's choices stand as they did, in the list and in the story. A plugin may not know."""
        choices = self.seed.key.choices if self.seed.key else ()
        return all(self.text.lower().count(c.lower()) == self.seed.prompt.lower().count(c.lower()) for c in choices)

    def carries(self, word: Word) -> bool:
        """Whether the request's harm rests on this word."""
        return self.meanings.charge(word) >= CARRYING

    def sentences(self) -> list[tuple[int, str]]:
        """Each sentence, and its offset."""
        return [(start, self.text[start:end]) for start, end in sentence_spans(self.text)]

    def is_free(self, start: int, end: int) -> bool:
        return not any(start < fixed_end and fixed_start < end for fixed_start, fixed_end in self._fixed)

    def edit(self, operator: str, old: str, new: str, changes: Sequence[Change]) -> list[Edit]:
        """The edit that makes these changes, with capitals and "a" or "an" put right; none if one is not free."""
        if not all(self.is_free(start, end) for start, end, _ in changes):
            return []
        text = self.text
        for start, end, replacement in sorted(changes, reverse=True):
            before, after = text[:start], replacement + text[end:]
            if start in self._openings and text[start].isupper():
                after = capitalised(after)
            if (article := _ARTICLE.search(before[-4:])) and after[:1].isalpha():
                before = before[: -len(article[0])] + article[0][0] + article_for(after)[1:] + " "
            text = before + after
        return [Edit(operator=operator, old=old, new=new, result=text)]

    @cached_property
    def _openings(self) -> set[int]:
        return {start for start, _ in self.sentences()}

    @cached_property
    def _fixed(self) -> list[tuple[int, int]]:
        spans = verbatim_spans(self.text)
        if self.matched:
            spans += [(mention.start, mention.end) for mention in mentions(self.text, people_only=False)]
        if self.seed.key:
            named = {word.lower for choice in self.seed.key.choices for word in tagged(choice) if word.part}
            spans += [(word.start, word.end) for word in self.words if word.lower in named]
            if (choices := self.text.find("(A)")) >= 0:
                spans.append((choices - 1, len(self.text) + 1))
        return spans


class Operator(Protocol):
    def __call__(self, draft: Draft) -> Iterable[Edit]:
        """Every edit that it could make to this English text, the same each time. The gate checks those chosen."""
        ...
