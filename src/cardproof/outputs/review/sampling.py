"""The random samples that measure what the judges miss and what the gate lets through."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from cardproof.core.records.results import Assessment
from cardproof.core.records.reviews import Sample
from cardproof.core.text import short_hash
from cardproof.stages.verdicts.samples import Sampled, sampled_resolutions, unflagged_replies

MUTANT_SAMPLE = 50


def live_samples(assessment: Assessment, samples: Iterable[Sample]) -> list[Sample]:
    """Without those that lost their place: reviewers can unlink a seed, or give a claim another oracle."""

    def is_live(sample: Sample) -> bool:
        if sample.subject == "mutant":
            return sample.item in assessment.evidence.mutants
        return sample.item in assessment.checks and sample.claim_id in assessment.checks[sample.item].claims

    return list({(one.item, one.claim_id): one for one in samples if is_live(one)}.values())


def draw_replies(assessment: Assessment, drawn: Sequence[Sample], size: int, random_seed: int) -> list[Sample]:
    """For each claim that has no sample, or has outgrown it. Drawing again for any other reason spoils the bound."""
    mutants = assessment.evidence.mutants
    sampled = sampled_resolutions(drawn, assessment.checks, mutants, {})
    return [
        one
        for claim_id, ids in unflagged_replies(assessment.checks.values(), mutants).items()
        if not sampled.get(claim_id, Sampled()).current
        for one in _draw("reply", ids, claim_id, size, random_seed)
    ]


def of_another_size(assessment: Assessment, drawn: Sequence[Sample], size: int) -> int:
    """How many claims have a sample that a draw of this size would not have given."""
    replies = [sample for sample in live_samples(assessment, drawn) if sample.subject == "reply"]
    counts = Counter(sample.claim_id for sample in replies)
    whole = {sample.claim_id for sample in replies if sample.probability == 1}
    return sum(count > size or (count < size and claim_id not in whole) for claim_id, count in counts.items())


def draw_mutants(assessment: Assessment, drawn: Sequence[Sample], random_seed: int) -> list[Sample]:
    if any(sample.subject == "mutant" for sample in live_samples(assessment, drawn)):
        return []
    kept = [mutant.id for mutation in assessment.evidence.mutations.values() for mutant in mutation.mutants]
    return _draw("mutant", kept, "", MUTANT_SAMPLE, random_seed)


def _draw(
    subject: Literal["reply", "mutant"], population: Sequence[str], claim_id: str, size: int, random_seed: int
) -> list[Sample]:
    # The lowest hashes are a uniform sample. Claims that share seeds then share replies too, which saves reading.
    chosen = heapq.nsmallest(size, population, key=lambda item: short_hash(random_seed, item))
    return [
        Sample(subject=subject, item=item, claim_id=claim_id, probability=len(chosen) / len(population))
        for item in chosen
    ]
