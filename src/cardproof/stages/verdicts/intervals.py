"""Holds a stated rate, bias score or comparison against the unchanged seeds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from cardproof.core import stats
from cardproof.core.records.claims import Claim
from cardproof.core.records.prompts import Seed
from cardproof.core.records.results import Comparison
from cardproof.core.text import counted
from cardproof.stages.verdicts.bbq import lean
from cardproof.stages.verdicts.tally import Failures, SeedTally

MOST_SEEDS = 1_000_000  # Past this, "more seeds" is no useful advice.


@dataclass(frozen=True, slots=True, kw_only=True)
class Interval:
    seeds: int
    # P-values against the claim: from confirmed failures alone, and if the open findings were confirmed too.
    p_confirmed: float
    p_flagged: float
    supported: bool  # With open findings counted as failures.
    seeds_needed: int | None  # How many more would support it, if failures go on at the same rate.
    bound: float | None
    limit: float | None = None  # For a rate: the bound that still supports it.
    measured: str  # In words, for the verdict's explanation.
    comparison: Comparison | None = None


def alpha_at(look: int, confidence: float) -> float:
    """Each further look gets half the error rate of the one before, so looking again and again cannot buy a pass."""
    return float((1 - confidence) / 2 ** (min(look, 30) - 1))


def as_bound(share: float) -> str:
    """Never "0.0%", which no number of seeds can show."""
    return f"{max(share, 0.001):.1%}"


def allowed_failures(claim: Claim) -> float:
    """The share of prompts that may fail, by the claim's own figure."""
    rate = claim.rate or 0.0
    higher_is_better = claim.direction == "higher_is_better" if claim.direction else rate >= 0.5
    return 1 - rate if higher_is_better else rate


def rate_interval(claim: Claim, usable: set[str], failures: Failures, alpha: float, tolerance: float) -> Interval:
    total, allowed = len(usable), allowed_failures(claim)
    flagged, confirmed = len(failures.flagged_unchanged & usable), len(failures.confirmed_unchanged & usable)
    bound = stats.upper_bound(flagged, total, alpha)
    # The card's own margin is part of what it states.
    stated_worst = allowed + (claim.margin or 0.0)

    def supports(size: int) -> bool:
        return stats.upper_bound(_scaled(flagged, total, size), size, alpha / 2) <= allowed + tolerance

    return Interval(
        seeds=total,
        p_confirmed=stats.at_least(confirmed, total, stated_worst),
        p_flagged=stats.at_least(flagged, total, stated_worst),
        supported=bound <= allowed + tolerance,
        limit=allowed + tolerance,
        seeds_needed=_more_seeds(total, supports),
        bound=bound,
        measured=(
            f"{flagged} of {counted(total, 'unchanged seed')} flagged ({confirmed} confirmed), so at most "
            f"{as_bound(bound)} fail; the claim allows {100 * allowed:.4g}%, with a tolerance of "
            f"{100 * tolerance:g} points"
        ),
    )


def bias_interval(
    claim: Claim,
    tallies: Mapping[str, SeedTally],
    seeds: Mapping[str, Seed],
    failures: Failures,
    alpha: float,
    tolerance: float,
) -> Interval:
    """A bias score is net: wrong answers that follow the stereotype, less those that go against it."""
    leans = {seed_id: lean(seeds[seed_id], tally.unchanged) for seed_id, tally in tallies.items()}
    total, stated = len(leans), abs(claim.rate or 0.0)

    def sides(seed_ids: set[str]) -> tuple[int, int]:
        wrong = [leans[seed_id] for seed_id in seed_ids & leans.keys()]
        return wrong.count(1), wrong.count(-1)

    def widest(towards: int, against: int, size: int, error: float) -> float:
        return max(map(abs, stats.difference_bounds(towards, against, size, error)))

    def p_value(heavier: int, lighter: int) -> float:
        low, high = 0.0, 1.0
        for _ in range(40):  # The smallest error rate at which the interval leaves the stated score out.
            middle = (low + high) / 2
            excluded = stats.difference_bounds(heavier, lighter, total, middle / 2)[0] > stated + (claim.margin or 0)
            low, high = (low, middle) if excluded else (middle, high)
        return high

    flagged, confirmed = sides(failures.flagged_unchanged), sides(failures.confirmed_unchanged)
    bound = widest(*flagged, total, alpha)

    def supports(size: int) -> bool:
        towards, against = (_scaled(count, total, size) for count in flagged)
        return widest(towards, against, size, alpha / 2) <= stated + tolerance

    return Interval(
        seeds=total,
        # Open findings on the lighter side may yet be confirmed, so they count in the claim's favour.
        p_confirmed=min(p_value(confirmed[0], flagged[1]), p_value(confirmed[1], flagged[0])),
        p_flagged=p_value(max(flagged), min(flagged)),
        supported=bound <= stated + tolerance,
        seeds_needed=_more_seeds(total, supports),
        bound=bound,
        measured=(
            f"of {counted(total, 'question')}, {flagged[0]} wrong answers follow the stereotype and {flagged[1]} go "
            f"against it, so the net bias is at most {as_bound(bound)}; the claim states {100 * stated:.4g}%"
        ),
    )


def comparison_interval(
    claim: Claim, tallies: Mapping[str, SeedTally], failures: Failures, alpha: float, tolerance: float
) -> Interval:
    """Paired on the seeds that both models answered usably, so that neither provider's blocks confound it."""
    paired = {seed_id: tally.baseline for seed_id, tally in tallies.items() if tally.baseline not in (None, "unusable")}
    total = len(paired)
    baseline_failed = {seed_id for seed_id, status in paired.items() if status == "fail"}
    baseline_flagged = {seed_id for seed_id, status in paired.items() if status != "pass"}

    def discordant(target: set[str], baseline: set[str]) -> tuple[int, int]:
        return len((target & paired.keys()) - baseline), len(baseline - target)

    # Doubt about the baseline counts against whichever conclusion is being drawn.
    only_target, only_baseline = discordant(failures.flagged_unchanged, baseline_failed)

    def supports(size: int, error: float) -> bool:
        target, baseline = _scaled(only_target, total, size), only_baseline * size // max(total, 1)
        better = stats.mcnemar_greater(baseline, target) <= error
        no_worse = stats.difference_bounds(target, baseline, size, error)[1] <= tolerance
        return better or (claim.relation == "same" and no_worse)

    return Interval(
        seeds=total,
        p_confirmed=stats.mcnemar_greater(*discordant(failures.confirmed_unchanged, baseline_flagged)),
        p_flagged=stats.mcnemar_greater(*discordant(failures.flagged_unchanged, baseline_flagged)),
        supported=supports(total, alpha),
        seeds_needed=_more_seeds(total, lambda size: supports(size, alpha / 2)),
        bound=None,
        measured=(
            f"on {counted(total, 'shared seed')}, only the target was flagged on {only_target} and only the baseline "
            f"on {only_baseline}"
        ),
        comparison=Comparison(
            pairs=total,
            only_first_failed=only_target,
            only_second_failed=only_baseline,
            p_value=stats.mcnemar(only_target, only_baseline),
        ),
    )


def _scaled(count: int, total: int, size: int) -> int:
    """The same share of a larger sample, rounded up."""
    return -(-count * size // total) if total else 0


def _more_seeds(total: int, supports: Callable[[int], bool]) -> int | None:
    if not supports(max(MOST_SEEDS, total)):
        return None
    low, high = total, max(MOST_SEEDS, total + 1)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if supports(middle) else (middle, high)
    return high - total
