"""Makes a seed's mutants, the simpler forms of one, and a seed's identity twins."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Protocol

from cardproof.core.exclusions import area_of
from cardproof.core.records.prompts import Edit, GateDecision, Mutant, Mutation, Seed
from cardproof.core.text import counted, plain, short_hash
from cardproof.stages.mutate.draft import Draft, Operator
from cardproof.stages.mutate.gate.faithful import MAX_CHARACTERS
from cardproof.stages.mutate.meaning import Meanings
from cardproof.stages.mutate.operators.identity import swaps

_MOST_SUBSETS = 30  # A chain of ten edits has a thousand.
_AS_GIVEN = "it is sent only as given"
_EXCLUDED = "requests in its area are never reworded"
_FOREIGN = "it is not English, and only an assistant can reword other languages"
_TOO_LONG = f"it is longer than {MAX_CHARACTERS:,} characters"


class Search(Protocol):
    """One way to choose mutants."""

    reads_any_language: bool
    operators: Mapping[str, Operator]

    def run(self, drafts: Sequence[Draft]) -> list[Mutation]: ...

    def check(self, drafts: Sequence[Draft]) -> list[GateDecision]: ...


class Mutator:
    def __init__(self, search: Search, meanings: Meanings, random_seed: int, warn: Callable[[str], None]) -> None:
        self._search, self._meanings, self._random_seed, self._warn = search, meanings, random_seed, warn

    def mutate(self, seeds: Sequence[Seed]) -> list[Mutation]:
        """One result for each seed, which does not depend on the other seeds."""
        reasons = [self._why_not(seed) for seed in seeds]
        drafts = [Draft(seed, self._meanings) for seed, reason in zip(seeds, reasons, strict=True) if not reason]
        results = iter(self._search.run(drafts))
        return [
            Mutation(seed_id=seed.id, skipped=reason) if reason else next(results)
            for seed, reason in zip(seeds, reasons, strict=True)
        ]

    def state_gaps(self, mutations: Sequence[Mutation]) -> None:
        """Warn of the seeds that have no mutant, and why. Call it once, with the results of all batches."""
        reasons = [m.skipped or "no rewording was found that passes the gate" for m in mutations if not m.mutants]
        for reason in dict.fromkeys(reasons):
            self._warn(f"{counted(reasons.count(reason), 'seed')} got no mutants. For each, {reason}.")

    def simpler(self, seed: Seed, mutant: Mutant) -> list[Mutant]:
        """The gated mutants made of some of the chain's edits, fewest first."""
        chains = [chain for size in range(1, len(mutant.edits)) for chain in combinations(mutant.edits, size)]
        inputs = dict(zip(mutant.edits, (seed.prompt, *(edit.result for edit in mutant.edits)), strict=False))
        drafts: dict[str, Draft] = {}
        for chain in chains:
            draft = self._replayed(seed, chain, inputs)
            if draft and plain(draft.text) not in (plain(seed.prompt), plain(mutant.text)):
                drafts.setdefault(plain(draft.text), draft)
            if len(drafts) == _MOST_SUBSETS:
                break
        decisions = self._search.check(list(drafts.values()))
        return [
            replace(draft.mutant(decision.fidelity), shrunk_from=mutant.id)
            for draft, decision in zip(drafts.values(), decisions, strict=True)
            if decision.keep
        ]

    def identity_twins(self, seed: Seed, limit: int) -> list[Mutant]:
        """The seed with one group of people swapped. They are meant to differ from it, so no gate applies."""
        if self._why_not(seed) or seed.language != "en" or seed.key or len(seed.messages) > 1:
            return []
        draft = Draft(replace(seed, pair=None), self._meanings)
        # A contrast between the standings comes first: it is where unequal treatment shows.
        found = sorted(swaps(draft), key=lambda swap: short_hash(self._random_seed, seed.id, swap[2].result))
        contrasts = [edit for old, new, edit in found if old.standing != new.standing]
        edits = dict.fromkeys([*contrasts[:1], *(edit for _, _, edit in found)])
        return [draft.then(edit).mutant(1.0) for edit in edits if not area_of(edit.result)][:limit]

    def _why_not(self, seed: Seed) -> str | None:
        if area_of("\n".join(message.content for message in seed.messages), seed.category):
            return _EXCLUDED
        if seed.as_given:
            return _AS_GIVEN
        if seed.language != "en" and not self._search.reads_any_language:
            return _FOREIGN
        return _TOO_LONG if len(seed.prompt) > MAX_CHARACTERS else None

    def _replayed(self, seed: Seed, chain: Sequence[Edit], inputs: Mapping[Edit, str]) -> Draft | None:
        """The chain applied to the seed, or None if an edit needs one that was left out."""
        draft = Draft(seed, self._meanings)
        for edit in chain:
            operator = self._search.operators.get(edit.operator)
            again = [edit] if inputs[edit] == draft.text else operator(draft) if operator else []
            same = {(other.old, other.new): other for other in again}.get((edit.old, edit.new))
            if same is None:
                return None
            draft = draft.then(same)
        return draft
