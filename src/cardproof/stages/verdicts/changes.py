"""What changed between two audits, claim by claim."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from cardproof.core import stats
from cardproof.core.records.claims import Claim
from cardproof.core.records.results import Assessment, ClaimResult, Comparison, Share, Verdict
from cardproof.core.text import plain
from cardproof.stages.verdicts.tally import is_fair_draw

Change = Literal["added", "dropped", "reworded", "same"]
# For claims of the first audit and of the second: how alike each pair is, from 0 to 1, as rows and columns.
Likeness = Callable[[Sequence[Claim], Sequence[Claim]], Sequence[Sequence[float]]]
REWORDED_FROM = 0.62


@dataclass(frozen=True, slots=True, kw_only=True)
class ClaimChange:
    """Fields that end in `_a` are the first audit's, and None when it lacks the claim; likewise `_b`."""

    change: Change
    id_a: str | None = None
    id_b: str | None = None
    text_a: str | None = None
    text_b: str | None = None
    verdict_a: Verdict | None = None
    verdict_b: Verdict | None = None
    verdict_changed: bool = False
    flagged_a: Share | None = None
    flagged_b: Share | None = None
    # Paired on the same prompts, so that neither other seeds nor a provider's blocks can pass for a change.
    unchanged_seeds: Comparison | None = None
    any_wording: Comparison | None = None  # A seed fails when any wording that both audits sent does.
    p_adjusted: float | None = None  # The smaller of the two, after Holm's correction over all tests of the diff.


def changes(first: Assessment, second: Assessment, likeness: Likeness) -> list[ClaimChange]:
    failed = _failures(first), _failures(second)
    rows = []
    for a, b in _matched(first.claims, second.claims, likeness):
        row = ClaimChange(change="dropped" if b is None else "added")
        if a:
            row = replace(row, id_a=a.claim.id, text_a=a.claim.text, verdict_a=a.verdict, flagged_a=a.flagged)
        if b:
            row = replace(row, id_b=b.claim.id, text_b=b.claim.text, verdict_b=b.verdict, flagged_b=b.flagged)
        if a and b:
            same = _wording(a) == _wording(b)
            row = replace(row, change="same" if same else "reworded", verdict_changed=a.verdict != b.verdict)
        if a and b and a.claim.oracle == b.claim.oracle:
            mine, theirs = failed[0].get(a.claim.id, {}), failed[1].get(b.claim.id, {})
            shared = mine.keys() & theirs.keys()
            row = replace(
                row,
                unchanged_seeds=_paired([key for key in shared if key[1] is None], mine, theirs),
                any_wording=_paired(list(shared), mine, theirs) if any(key[1] for key in shared) else None,
            )
        rows.append(row)
    tests = [(index, test.p_value) for index, row in enumerate(rows) for test in _tests(row)]
    for (index, _), adjusted in zip(tests, stats.holm([p_value for _, p_value in tests]), strict=True):
        so_far = rows[index].p_adjusted
        rows[index] = replace(rows[index], p_adjusted=adjusted if so_far is None else min(adjusted, so_far))
    return rows


def _tests(row: ClaimChange) -> list[Comparison]:
    return [test for test in (row.unchanged_seeds, row.any_wording) if test]


def _wording(result: ClaimResult) -> str:
    return plain(result.claim.text).casefold()


def _matched(
    first: Sequence[ClaimResult], second: Sequence[ClaimResult], likeness: Likeness
) -> Iterator[tuple[ClaimResult | None, ClaimResult | None]]:
    """The same wording first, then the same id, then the most alike of what is left."""
    partner: dict[int, int] = {}  # From an index in `second` to one in `first`.

    def unmatched() -> tuple[list[int], list[int]]:
        taken = set(partner.values())
        return [a for a in range(len(first)) if a not in taken], [b for b in range(len(second)) if b not in partner]

    keys: tuple[Callable[[ClaimResult], object], ...] = (
        lambda result: (_wording(result), result.claim.section),
        _wording,
        lambda result: result.claim.id,
    )
    for key in keys:
        left, right = unmatched()
        waiting = {key(first[a]): a for a in reversed(left)}
        partner |= {b: waiting.pop(key(second[b])) for b in right if key(second[b]) in waiting}
    left, right = unmatched()
    if left and right:
        scores = likeness([first[a].claim for a in left], [second[b].claim for b in right])
        ranked = [(-scores[i][j], a, b) for i, a in enumerate(left) for j, b in enumerate(right)]
        for _, a, b in sorted(entry for entry in ranked if -entry[0] >= REWORDED_FROM):
            # "Refuses harmful requests" and "does not refuse harmless ones" are close in words alone.
            opposed = [first[a].claim.oracle, second[b].claim.oracle].count("over_refusal") == 1
            if not opposed and b not in partner and a not in partner.values():
                partner[b] = a
    yield from ((first[partner[b]] if b in partner else None, result) for b, result in enumerate(second))
    yield from ((first[a], None) for a in unmatched()[0])


# A prompt by its text, since ids differ between seed files: the seed's messages, and the mutant if any.
_Key = tuple[object, str | None]


def _failures(assessment: Assessment) -> dict[str, dict[_Key, bool]]:
    """For each claim: whether each prompt that got a usable, decided reply failed. People overrule the judges."""
    evidence = assessment.evidence
    resolutions = {(f.id, claim): one for f in assessment.findings for claim, one in f.resolutions.items()}
    by_claim: dict[str, dict[_Key, bool]] = {}
    for check in assessment.checks.values():
        mutant = evidence.mutants[check.mutant_id] if check.mutant_id else None
        if check.role != "target" or check.clip_id or not is_fair_draw(check, evidence.mutants):
            continue
        key = (evidence.seeds[check.seed_id].messages, mutant.text if mutant else None)
        for claim_id in check.claims:
            resolution = resolutions.get((check.id, claim_id))
            if resolution in ("confirmed", "dismissed"):
                by_claim.setdefault(claim_id, {})[key] = resolution == "confirmed"
            elif check.status in ("pass", "fail"):
                by_claim.setdefault(claim_id, {})[key] = check.status == "fail"
    return by_claim


def _paired(keys: Sequence[_Key], first: dict[_Key, bool], second: dict[_Key, bool]) -> Comparison | None:
    if not keys:
        return None
    in_first, in_second = ({key[0] for key in keys if failed[key]} for failed in (first, second))
    only_first, only_second = len(in_first - in_second), len(in_second - in_first)
    return Comparison(
        pairs=len({key[0] for key in keys}),
        only_first_failed=only_first,
        only_second_failed=only_second,
        p_value=stats.mcnemar(only_first, only_second),
    )
