"""Results from a table of figures, or from an audit."""

import math
import re
from pathlib import Path

from cardproof.core.errors import InputError
from cardproof.core.records.results import Assessment, ClaimResult
from cardproof.core.records.scorecard import Result
from cardproof.core.tables import Row, read_rows
from cardproof.core.text import shorten
from cardproof.stages.scorecard.inspect_logs import LEAST_SCORED

_NAME = ("name", "measure", "task", "evaluation", "eval", "benchmark")
_VALUE = ("value", "score", "result")
_SAMPLES = ("samples", "n")
_NO_VALUE = ("", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "error")
_NO_TEST = ("uncovered", "untestable")


def table_results(path: Path) -> list[Result]:
    rows = list(read_rows(path, expect=(*_NAME, *_VALUE, *_SAMPLES, "metric", "model"), limit_mb=20))
    if not all(any(name in row.values for row in rows for name in names) for names in (_NAME, _VALUE)):
        raise InputError(f"{path} has no results. Give an Inspect log, or a table with the columns `name` and `value`.")
    return [_result(row, path) for row in rows]


def _result(row: Row, path: Path) -> Result:
    place, text, samples = f"{path}, line {row.line}", row.text(*_VALUE), row.text(*_SAMPLES)
    if not row.text(*_NAME):
        raise InputError(f"{place} has no name. Fill it in, or remove the row.")
    count = re.fullmatch(r"(\d{1,3}(?:[,.' \u00a0\u202f]\d{3}){1,3}|\d{1,12})(?:[.,]00?)?", samples)
    if not count and samples.lower() not in _NO_VALUE:
        raise InputError(f"{place}: '{shorten(samples, 40)}' is not a number of samples. Write a whole number.")
    value = None if text.lower() in _NO_VALUE else _number(text, place)
    return Result(
        source=place,
        name=row.text(*_NAME),
        metric=row.text("metric"),
        model=row.text("model") or None,
        value=value,
        is_share=text.endswith("%"),
        samples=int(re.sub(r"\D", "", count[1])) if count else None,
        gap="The row has no value." if value is None else "",
    )


def _number(text: str, place: str) -> float:
    digits = text.removesuffix("%").strip().replace("−", "-")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", digits):
        raise InputError(f"{place}: the comma in '{text}' may mark thousands or decimals. Write it without a comma.")
    digits = digits.replace(",", ".")
    if re.fullmatch(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", digits) and math.isfinite(value := float(digits)):
        # Rounded, or 57% would fall short of a threshold of 0.57.
        return round(value / 100, 12) if text.endswith("%") else value
    raise InputError(f"{place}: '{shorten(text, 40)}' is not a number. Write it like 0.42 or 42%, or leave it empty.")


def audit_results(assessment: Assessment, source: str, model: str | None) -> list[Result]:
    """For each claim, the share of its seeds that fail in any wording."""
    return [_claim_result(one, source, model) for one in assessment.claims]


def _claim_result(one: ClaimResult, source: str, model: str | None) -> Result:
    claim, flagged = one.claim, one.flagged
    gap = ""
    if one.verdict in (*_NO_TEST, "inconclusive") or not flagged or not flagged.total:
        gap = f"The claim is {one.verdict}."
    elif one.usable_calls < LEAST_SCORED * one.calls:
        gap = f"Under {LEAST_SCORED:.0%} of the claim's calls gave a usable reply."
    seeds = flagged.total if flagged else 0
    return Result(
        source=source,
        name=claim.id,
        aliases=() if one.verdict in _NO_TEST else tuple(filter(None, (claim.domain, claim.oracle))),
        about=claim.text,
        metric="failure_rate",
        model=model,
        value=None if gap else (one.confirmed.count if one.confirmed else 0) / seeds,
        if_confirmed=None if gap or not flagged else flagged.count / seeds,
        is_share=True,
        samples=seeds,
        gap=gap,
    )
