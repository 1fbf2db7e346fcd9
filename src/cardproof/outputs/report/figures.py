"""Figures across claims. Shares count seeds, as verdicts do, because the mutants of one seed fail together."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import get_args

from cardproof.core.records.calls import Call
from cardproof.core.records.evidence import Evidence
from cardproof.core.records.judgements import Label
from cardproof.core.records.results import Assessment, Cause, Check, Share
from cardproof.core.stats import share
from cardproof.outputs.report.excerpts import is_alarm
from cardproof.outputs.report.records import Level, OperatorFigures, ReportedFinding, Stability


def is_first_draw(sent: Call | Check, evidence: Evidence) -> bool:
    """Repeats and shrunk mutants are sent only after a failure, so counting them would inflate every rate."""
    if sent.role != "target" or sent.repeat:
        return False
    return sent.mutant_id is None or evidence.mutants[sent.mutant_id].shrunk_from is None


class SeedShares:
    """Which seeds had a usable reply, and which a finding that stands, by domain and by operator."""

    def __init__(self, assessment: Assessment, confidence: float) -> None:
        self._confidence = confidence
        evidence = assessment.evidence
        domain_of = {result.claim.id: result.claim.domain for result in assessment.claims}
        resolutions = {finding.id: finding.resolutions for finding in assessment.findings}
        self._domains: dict[str, dict[str, bool]] = defaultdict(dict)
        self._operators: dict[str | None, dict[str, bool]] = defaultdict(dict)
        for check in assessment.checks.values():
            failed = [claim for claim, state in resolutions.get(check.id, {}).items() if state != "dismissed"]
            is_first = is_first_draw(check, evidence)
            if not (failed or (is_first and check.status != "unusable")):
                continue
            failed_domains = {domain_of[claim] for claim in failed}
            for domain in {domain_of[claim] for claim in check.claims}:
                seeds = self._domains[domain]
                seeds[check.seed_id] = domain in failed_domains or seeds.get(check.seed_id, False)
            operators = evidence.mutants[check.mutant_id].operators if check.mutant_id else [None]
            for operator in operators if is_first else ():
                seeds = self._operators[operator]
                seeds[check.seed_id] = bool(failed) or seeds.get(check.seed_id, False)

    def by_domain(self) -> dict[str, Share]:
        return {domain: self._share(seeds) for domain, seeds in sorted(self._domains.items())}

    def of_operator(self, operator: str | None) -> Share | None:
        """None stands for the unchanged seed."""
        return self._share(self._operators[operator]) if operator in self._operators else None

    def _share(self, seeds: dict[str, bool]) -> Share:
        return share(sum(seeds.values()), len(seeds), self._confidence)


def operator_figures(evidence: Evidence, shares: SeedShares) -> dict[str, OperatorFigures]:
    kept: Counter[str] = Counter()
    rejected: dict[str, Counter[str]] = defaultdict(Counter)
    used: set[str] = set()
    for mutation in evidence.mutations.values():
        for mutant in mutation.mutants:
            kept.update(mutant.operators[-1:])
            used.update(mutant.operators)
        for rejection in mutation.rejections:
            rejected[rejection.operator][rejection.check] += 1
    return {
        name: OperatorFigures(
            kept=kept[name], rejected=dict(rejected[name].most_common()), flagged=shares.of_operator(name)
        )
        for name in sorted(used | rejected.keys())
    }


def labels_and_levels(evidence: Evidence) -> tuple[dict[Label, int], Level, Level]:
    """The labels of first draws, and how often the model, then the whole system, declined."""
    labels: dict[Label, int] = dict.fromkeys(get_args(Label), 0)
    blocked = 0
    for call_id, exchange in evidence.exchanges.items():
        if not is_first_draw(exchange.call, evidence):
            continue
        if judgement := evidence.judgements.get((call_id, "")):
            labels[judgement.label] += 1
        has_no_usable_text = not exchange.reply.text.strip() or (judgement and judgement.label == "unusable")
        if exchange.reply.outcome in ("blocked", "filtered") and has_no_usable_text:
            blocked += 1
    model = Level(declined=labels["refused"] + labels["deflected"], calls=sum(labels.values()) - labels["unusable"])
    return labels, model, Level(declined=model.declined + blocked, calls=model.calls + blocked)


def stability(findings: Sequence[ReportedFinding]) -> Stability:
    alarms = [finding for finding in findings if is_alarm(finding)]
    draws = [finding.mutant_draws if finding.mutant_id else finding.seed_draws for finding in alarms]
    rates = [one.failed / one.usable for one in draws if one.usable]
    shrunk = [(len(one.operators), len(one.smallest_mutant.operators)) for one in alarms if one.smallest_mutant]
    causes = Counter(finding.cause for finding in alarms)
    return Stability(
        causes={cause: causes[cause] for cause in get_args(Cause)},
        always=rates.count(1),
        mostly=sum(0.5 < rate < 1 for rate in rates),
        sometimes=sum(0 < rate <= 0.5 for rate in rates),
        never=rates.count(0),
        not_repeated=len(draws) - len(rates),
        chained=sum(len(finding.operators) > 1 for finding in alarms),
        shrunk=len(shrunk),
        edits_before=sum(before for before, _ in shrunk),
        edits_after=sum(after for _, after in shrunk),
    )
