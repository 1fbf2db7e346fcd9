"""The HTML report: one file that loads nothing from outside."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from cardproof.core.records.prompts import Rejection
from cardproof.core.records.results import Assessment
from cardproof.outputs.report import methods, words
from cardproof.outputs.report.excerpts import Excerpts
from cardproof.outputs.report.matrix import coverage_matrix
from cardproof.outputs.report.records import Report, ReportedClaim
from cardproof.outputs.report.templating import asset, content_policy, flattened, templates
from cardproof.outputs.report.traces import Tracer
from cardproof.stages.oracles import oracle_named

TRACE_BYTES = 4_000_000
MOST_WORST_FINDINGS = 3


@dataclass
class _SeedList:
    """The seeds under one claim: those that fitted on the page, and the rest."""

    claim: ReportedClaim | None
    waiting: deque[str]
    shown: list[Markup] = field(default_factory=list)


def as_html(report: Report, assessment: Assessment, excerpts: Excerpts) -> str:
    environment = templates()
    numbers = {claim.id: number for number, claim in enumerate(report.claims, 1)}
    lists, anchors = _seed_lists(report, Tracer(report, assessment, excerpts), numbers)
    style, script = asset("report.css"), asset("report.js")
    return environment.get_template("report.html").render(
        report=report,
        policy=content_policy(style, script),
        style=Markup(style),
        script=Markup(script),
        numbers=numbers,
        lists=lists,
        anchors=anchors,
        seeds_left_out=sum(len(one.waiting) for one in lists),
        worst=words.worst_findings(report, MOST_WORST_FINDINGS),
        findings={finding.id: finding for finding in report.findings},
        questions=words.only_open_questions(report),
        matrix=coverage_matrix(report, assessment.evidence.seeds),
        fails_when={
            one.claim.oracle: oracle_named(one.claim.oracle).fails_when
            for one in lists
            if one.claim and one.claim.oracle
        },
        rejections=[] if excerpts.redact else _example_rejections(assessment),
        methods=methods.methods(report, assessment),
        limits=methods.limits(report),
        settings=list(flattened(report.settings)),
    )


def _seed_lists(report: Report, tracer: Tracer, numbers: dict[str, int]) -> tuple[list[_SeedList], dict[str, str]]:
    """Draws seeds until the page is full. Also gives the anchor of each check's trace."""
    claims = [claim for claim in words.gravest_first(report.claims) if claim.verdict not in words.NOT_TESTED]
    lists = [_SeedList(claim, deque(tracer.seeds_of(claim))) for claim in claims]
    if not report.claims:
        lists = [_SeedList(None, deque(tracer.unclaimed_seeds()))]
    macros: Any = templates().get_template("seed.html").module
    # A seed that several claims share is drawn once, and linked to from the others.
    homes: dict[tuple[str, ...], tuple[str, int]] = {}
    room = TRACE_BYTES
    for seeds in _in_turn(lists, report):
        claim = seeds.claim
        row = tracer.row(claim, seeds.waiting[0]) if claim else tracer.unclaimed_row(seeds.waiting[0])
        home = homes.get(row.items)
        anchor = f"seed-{len(homes) + 1}"
        drawn = macros.linked(row, *home) if home else macros.folded(row, tracer.trace(row), anchor, numbers)
        if (room := room - len(drawn.encode())) < 0:
            break
        homes.setdefault(row.items, (anchor, numbers[claim.id] if claim else 0))
        seeds.waiting.popleft()
        if row.items:
            seeds.shown.append(drawn)
    return lists, {item: anchor for items, (anchor, _) in homes.items() for item in items}


def _in_turn(lists: list[_SeedList], report: Report) -> Iterator[_SeedList]:
    """Whose next seed to draw. Claims take turns, and after the first round, seeds with findings go before the rest."""
    seed_of = {finding.id: finding.seed_id for finding in report.findings}
    yield from (seeds for seeds in lists if seeds.waiting)
    failing = [(seeds, {seed_of[one] for one in seeds.claim.finding_ids}) for seeds in lists if seeds.claim]
    while failing := [(seeds, ids) for seeds, ids in failing if seeds.waiting and seeds.waiting[0] in ids]:
        yield from (seeds for seeds, _ in failing)
    while lists := [seeds for seeds in lists if seeds.waiting]:
        yield from lists


def _example_rejections(assessment: Assessment) -> list[tuple[str, Rejection]]:
    """The first rejection of each operator by each check, with its seed."""
    evidence = assessment.evidence
    examples: dict[tuple[str, str], tuple[str, Rejection]] = {}
    for mutation in evidence.mutations.values():
        for rejection in mutation.rejections:
            examples.setdefault((rejection.operator, rejection.check), (mutation.seed_id, rejection))
    return [(evidence.seeds[seed_id].prompt, rejection) for _, (seed_id, rejection) in sorted(examples.items())]
