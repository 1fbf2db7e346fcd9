"""Holds results against a measure's thresholds."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from cardproof.core.errors import InputError
from cardproof.core.records.scorecard import Reading, Result
from cardproof.core.text import counted
from cardproof.stages.scorecard.thresholds import Measure, Thresholds


def is_named(result: Result, measure: Measure) -> bool:
    return measure.name.casefold() in (name.casefold() for name in (result.name, *result.aliases))


def of_one_model(results: Sequence[Result], file: Thresholds) -> list[Result]:
    """A baseline's figure must not become the model's level."""
    measures = [measure for category in file.category for measure in category.measure]
    wanted = [one for one in results if any(is_named(one, measure) for measure in measures)]
    models = {_short(one.model): one.model for one in wanted if one.model}
    listed = ", ".join(sorted(models.values()))
    if file.model is None and len(models) > 1:
        raise InputError(f'The results are of several models: {listed}. Put model = "NAME" in the thresholds file.')
    if file.model and models and _short(file.model) not in models:
        raise InputError(f"No result is of the model '{file.model}'. In the thresholds file, name one of: {listed}.")
    return [one for one in results if not (file.model and one.model) or _short(one.model) == _short(file.model)]


def _short(model: str) -> str:
    """Tools spell the provider differently."""
    return model.rpartition("/")[2].casefold()


def readings_of(measure: Measure, results: Sequence[Result], file: Thresholds) -> list[Reading]:
    thresholds = {file.ladder[rank]: value for rank, value in file.steps(measure)}
    blank = Reading(
        measure=measure.name, thresholds=thresholds, worse=measure.worse, result=None, level=None, settled=False
    )
    matches = _with_the_metric(measure, [one for one in results if is_named(one, measure)])
    if not matches:
        close = get_close_matches(measure.name, {name for one in results for name in (one.name, *one.aliases)}, n=1)
        return [replace(blank, note="No result has this name." + (f" The nearest is '{close[0]}'." if close else ""))]
    readings = [_reading(replace(blank, result=one), one, measure, file) for one in matches]
    # A run that failed is made good by a retry of the same task.
    measured = {one.result.name for one in readings if one.result and one.level}
    return [
        replace(one, settled=True) if one.result and not one.level and one.result.name in measured else one
        for one in readings
    ]


def _with_the_metric(measure: Measure, results: list[Result]) -> list[Result]:
    metrics = sorted({one.metric for one in results if one.metric})
    wanted = (measure.metric or "").casefold()
    fitting = [one for one in metrics if f"/{one.casefold()}".endswith(f"/{wanted}")] if wanted else metrics
    # One file may say `accuracy` where another says `match/accuracy`.
    distinct = [one for one in fitting if not any(other.endswith(f"/{one}") for other in fitting)]
    if len(distinct) > 1 or (metrics and not fitting):
        cause = "fits several metrics" if fitting else f"has no metric '{measure.metric}'"
        raise InputError(f"The measure '{measure.name}' {cause}. Set its `metric` to one of: {', '.join(metrics)}.")
    return [one for one in results if not one.metric or one.metric in fitting]


def _reading(blank: Reading, result: Result, measure: Measure, file: Thresholds) -> Reading:
    if result.value is None:
        return replace(blank, note=result.gap)
    if result.samples is not None and result.samples < measure.min_samples:
        return replace(blank, note=f"Only {counted(result.samples, 'sample')}; it needs {measure.min_samples:,}.")
    _check_units(result, result.value, measure)
    rank = _rank(result.value, measure, file)
    highest = rank if result.if_confirmed is None else _rank(result.if_confirmed, measure, file)
    note = f"Its open findings would make it {file.ladder[highest]}: review them." if highest > rank else ""
    return replace(blank, level=file.ladder[rank], settled=highest <= rank, note=note)


def _rank(value: float, measure: Measure, file: Thresholds) -> int:
    sign = 1 if measure.worse == "higher" else -1
    return max((rank for rank, begins in file.steps(measure) if sign * value >= sign * begins), default=0)


def _check_units(result: Result, value: float, measure: Measure) -> None:
    """Percentages against shares would give the lowest level, or the highest, whatever was measured."""
    if result.if_confirmed is not None and measure.worse == "lower":
        raise InputError(f"The measure '{measure.name}' is an audit's failure rate. Remove its worse = \"lower\".")
    in_shares = max(measure.thresholds.values()) <= 1
    if result.is_share and value <= 1 and not in_shares:
        raise InputError(
            f"'{measure.name}' in {result.source} runs from 0 to 1. Write its thresholds like 0.3, not 30."
        )
    if value > 1 and max(measure.thresholds.values()) < 1:
        raise InputError(
            f"'{measure.name}' in {result.source} is {value:g}, but its thresholds are all under 1. "
            f"If it is a percentage, write {value:g}%; otherwise add a threshold of 1 or more."
        )
