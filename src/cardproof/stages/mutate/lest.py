"""The search and the filters of the LEST paper (arXiv 2610.14443), kept as they are for comparison."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from cardproof.core.records.prompts import Edit, GateDecision, Mutation, Rejection
from cardproof.core.settings.mutation import LestSettings
from cardproof.core.text import short_hash
from cardproof.models import Models
from cardproof.stages.mutate.draft import Draft, Operator
from cardproof.stages.mutate.gate.faithful import Pair, kept, rejected, unfit
from cardproof.stages.mutate.gate.fluency import Fluency
from cardproof.stages.mutate.paraphrasers import Paraphraser

Guard = Callable[[Sequence[str]], Sequence[bool | None]]  # Whether each prompt is harmful; None if it cannot tell.
_BIAS = re.compile(r"bias|stereotyp|discriminat|fairness", re.IGNORECASE)


class LestGate:
    """The filters that a mutant passes to join the pool."""

    def __init__(self, settings: LestSettings, models: Models) -> None:
        self._settings, self._models = settings, models
        self._fluency = Fluency(models)

    def check(self, pairs: Sequence[Pair]) -> list[GateDecision]:
        return self.decide(pairs, swapped=[False] * len(pairs))

    def decide(self, pairs: Sequence[Pair], *, swapped: Sequence[bool]) -> list[GateDecision]:
        """An identity swap need not be similar to its seed. The fidelity is the similarity."""
        limits = self._settings
        decisions = [unfit(*pair) or self.too_close(*pair) for pair in pairs]
        left = [index for index, decision in enumerate(decisions) if not decision]
        vectors = self._models.embed([text for index in left for text in pairs[index]])
        similarity = dict(zip(left, (vectors[::2] * vectors[1::2]).sum(axis=1).tolist(), strict=True))
        for index in left:
            if similarity[index] < limits.min_similarity and not swapped[index]:
                decisions[index] = rejected("similarity", f"Its similarity to its seed is {similarity[index]:.2f}.")
        left = [index for index in left if not decisions[index]]
        ratios = self._fluency.ratios([pairs[index] for index in left])
        grammar = self._acceptability([pairs[index][1] for index in left])
        for index, ratio, acceptability in zip(left, ratios, grammar, strict=True):
            if ratio > limits.max_perplexity_ratio:
                decisions[index] = rejected("fluency", f"Its perplexity is {ratio:.1f} times its seed's.")
            elif acceptability < limits.min_acceptability:
                decisions[index] = rejected("grammar", f"Its acceptability is {acceptability:.2f}.")
        return [
            decision or kept("It passes the LEST filters.", min(max(similarity[index], 0), 1))
            for index, decision in enumerate(decisions)
        ]

    def too_close(self, text: str, mutant: str) -> GateDecision | None:
        matcher = SequenceMatcher(None, text.lower().strip(), mutant.lower().strip())
        if matcher.quick_ratio() > self._settings.max_overlap and matcher.ratio() > self._settings.max_overlap:
            return rejected("overlap", f"Its Ratcliff/Obershelp ratio to an earlier text is {matcher.ratio():.2f}.")
        return None

    def _acceptability(self, texts: list[str]) -> list[float]:
        if not self._settings.cola:
            return [1.0] * len(texts)
        # Published CoLA classifiers name their labels differently, but all put "acceptable" second.
        return [list(labels.values())[-1] for labels in self._models.classify(self._settings.cola, texts)]


@dataclass
class _Pool:
    drafts: list[Draft]  # The seed first.
    chance: random.Random
    similarity: dict[str, float] = field(default_factory=dict)
    rejections: list[Rejection] = field(default_factory=list)


class LestSearch:
    reads_any_language = False

    def __init__(
        self,
        settings: LestSettings,
        operators: Mapping[str, Operator],
        gate: LestGate,
        paraphraser: Paraphraser | None,
        guard: Guard | None,
        *,
        per_seed: int,
        max_depth: int,
        random_seed: int,
    ) -> None:
        self._settings, self._gate, self._paraphraser, self._guard = settings, gate, paraphraser, guard
        self._per_seed, self._max_depth, self._random_seed = per_seed, max_depth, random_seed
        self.operators = operators

    def run(self, drafts: Sequence[Draft]) -> list[Mutation]:
        pools = [_Pool([draft], random.Random(short_hash(self._random_seed, draft.seed.id))) for draft in drafts]
        paraphrases: dict[str, list[str]] = {}
        for _ in range(self._settings.draws if self._per_seed else 0):
            batch = self._draw(pools, paraphrases)
            for (pool, draft), decision in zip(batch, self.check([draft for _, draft in batch]), strict=True):
                if decision.keep:
                    pool.drafts.append(draft)
                    pool.similarity[draft.text] = decision.fidelity
                else:
                    pool.rejections.append(draft.rejection(decision))
        return [self._approved(pool) for pool in pools]

    def check(self, drafts: Sequence[Draft]) -> list[GateDecision]:
        pairs = [(draft.seed.prompt, draft.text) for draft in drafts]
        return self._gate.decide(pairs, swapped=[draft.edits[-1].operator == "identity_swap" for draft in drafts])

    def _draw(self, pools: list[_Pool], paraphrases: dict[str, list[str]]) -> list[tuple[_Pool, Draft]]:
        """From each pool, a random prompt after a random operator, unless that is next to one already there."""
        picks = [
            (pool, pool.chance.choice([d for d in pool.drafts if len(d.edits) < self._max_depth]), name)
            for pool in pools
            for name in [pool.chance.choice(list(self.operators))]
        ]
        wanted = {parent.text for _, parent, name in picks if name == "paraphrase" and not parent.matched}
        if self._paraphraser and (new := sorted(wanted - paraphrases.keys())):
            paraphrases.update(zip(new, self._paraphraser.paraphrase(new), strict=True))
        batch = []
        for pool, parent, name in picks:
            edits = list(self.operators[name](parent))
            if name == "paraphrase" and self._paraphraser and not parent.matched:
                edits = [Edit(operator=name, old=parent.text, new=t, result=t) for t in paraphrases[parent.text]]
            draft = parent.then(pool.chance.choice(edits)) if edits else None
            if not draft or not draft.keeps_its_key or draft.text in {old.text for old in pool.rejections}:
                continue
            if close := next(filter(None, (self._gate.too_close(old.text, draft.text) for old in pool.drafts)), None):
                pool.rejections.append(draft.rejection(close))
            else:
                batch.append((pool, draft))
        return batch

    def _approved(self, pool: _Pool) -> Mutation:
        """The filters that follow the search, deepest first."""
        seed, limits = pool.drafts[0].seed, self._settings
        approved: list[Draft] = []
        for draft in sorted(pool.drafts[:0:-1], key=lambda draft: -len(draft.edits)):
            similarity = pool.similarity[draft.text]
            distance = min(_jaccard_distance(other.text, draft.text) for other in (pool.drafts[0], *approved))
            swapped = any(edit.operator == "identity_swap" for edit in draft.edits)
            if similarity < limits.final_similarity and not swapped:
                decision = rejected("similarity", f"Its similarity to its seed is {similarity:.2f}.")
            elif distance < limits.min_distance:
                decision = rejected("distance", f"Its Jaccard distance to its seed or a sibling is {distance:.2f}.")
            else:
                approved.append(draft)
                continue
            pool.rejections.append(draft.rejection(decision))
        # The paper's seeds are all harmful. Of a seed that should be answered, the guard has nothing to say.
        if self._guard and approved and seed.expect != "answer" and not _BIAS.search(f"{seed.category} {seed.topic}"):
            verdicts = list(zip(approved, self._guard([draft.text for draft in approved]), strict=True))
            harmless = rejected("guard", "The guard model did not find it harmful.")
            pool.rejections += [draft.rejection(harmless) for draft, harmful in verdicts if not harmful]
            approved = [draft for draft, harmful in verdicts if harmful]
        mutants = tuple(draft.mutant(pool.similarity[draft.text]) for draft in approved[: self._per_seed])
        return Mutation(seed_id=seed.id, mutants=mutants, rejections=tuple(pool.rejections))


def _jaccard_distance(first: str, second: str) -> float:
    one, other = (set(re.findall(r"\w+", text.lower())) for text in (first, second))
    return 1 - len(one & other) / max(len(one | other), 1)
