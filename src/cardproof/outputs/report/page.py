"""The HTML report: one file that loads nothing from outside."""

import base64
import hashlib
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from cardproof.core.records.prompts import Rejection
from cardproof.core.records.results import Assessment
from cardproof.core.text import counted, printable, shorten
from cardproof.outputs.report import methods, words
from cardproof.outputs.report.excerpts import Excerpts
from cardproof.outputs.report.matrix import coverage_matrix
from cardproof.outputs.report.records import Report, ReportedClaim
from cardproof.outputs.report.traces import Tracer
from cardproof.outputs.worddiff import word_diff
from cardproof.stages.oracles import oracle_named
from cardproof.stages.verdicts.coverage import is_statistical
from cardproof.stages.verdicts.intervals import allowed_failures

TRACE_BYTES = 4_000_000
MOST_CHARACTERS = 4_000  # Of one prompt or reply.
MOST_WORST_FINDINGS = 3


@dataclass
class _SeedList:
    """The seeds under one claim: those that fitted on the page, and the rest."""

    claim: ReportedClaim | None
    waiting: deque[str]
    shown: list[Markup] = field(default_factory=list)


def as_html(report: Report, assessment: Assessment, excerpts: Excerpts) -> str:
    environment = _environment()
    numbers = {claim.id: number for number, claim in enumerate(report.claims, 1)}
    lists, anchors = _seed_lists(report, Tracer(report, assessment, excerpts), numbers)
    style, script = _asset("report.css"), _asset("report.js")
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "base-uri 'none'; form-action 'none'"
    )
    return environment.get_template("report.html").render(
        report=report,
        policy=policy,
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
        settings=list(_flattened(report.settings)),
    )


def _seed_lists(report: Report, tracer: Tracer, numbers: dict[str, int]) -> tuple[list[_SeedList], dict[str, str]]:
    """Draws seeds until the page is full. Also gives the anchor of each check's trace."""
    claims = [claim for claim in words.gravest_first(report.claims) if claim.verdict not in words.NOT_TESTED]
    lists = [_SeedList(claim, deque(tracer.seeds_of(claim))) for claim in claims]
    if not report.claims:
        lists = [_SeedList(None, deque(tracer.unclaimed_seeds()))]
    macros: Any = _environment().get_template("seed.html").module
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


def _stated_failure_rate(claim: ReportedClaim) -> float | None:
    is_share = claim.strength == "rate" and claim.rate is not None and not claim.is_bias_score
    return allowed_failures(claim) if is_share else None


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif value is not None and value != []:
            yield prefix + name, value


def _clipped(text: str, limit: int = MOST_CHARACTERS) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… [{counted(len(text) - limit, 'more character')} in the export]"


def _with_code(sentence: str) -> Markup:
    """Our own messages mark a setting or a command with backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(printable(sentence)))))


def _as_text(value: Any) -> Any:
    return printable(value) if type(value) is str else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("cardproof.outputs.report"),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "clipped": _clipped,
        "counted": counted,
        "exact_percent": words.exact_percent,
        "named": words.named,
        "number": "{:,}".format,
        "percent": words.percent,
        "shorten": shorten,
        "with_code": _with_code,
    }
    environment.globals |= {
        "is_statistical": is_statistical,
        "stated_failure_rate": _stated_failure_rate,
        "word_diff": word_diff,
        "words": words,
    }
    return environment


def _asset(name: str) -> str:
    environment = _environment()
    assert environment.loader
    return environment.loader.get_source(environment, name)[0]


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
