"""The user's file of categories and thresholds."""

import tomllib
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, ValidationError, model_validator

from cardproof.core.errors import InputError
from cardproof.core.files import read_text
from cardproof.core.settings.section import Section
from cardproof.stages.scorecard.vocabulary import OVERALL, PREPAREDNESS, PREPAREDNESS_LEVELS, areas_in

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Number = Annotated[float, Field(allow_inf_nan=False, strict=True)]


class Measure(Section):
    name: Name
    metric: Name | None = None  # Needed when the result has several.
    thresholds: dict[str, Number] = Field(min_length=1)  # Where each level begins.
    worse: Literal["higher", "lower"] = "higher"
    min_samples: int = Field(default=5, ge=1)


class Category(Section):
    name: Name
    declared_as: Name | None = None  # The card's name for it, when that differs.
    measure: tuple[Measure, ...] = ()

    @property
    def areas(self) -> list[str]:
        name = self.declared_as or self.name
        return [OVERALL] if name.casefold() == OVERALL.casefold() else areas_in(name) or [name]


class Thresholds(Section):
    scale: Name
    levels: tuple[Name, ...] = ()  # From the lowest. The Preparedness scale has its own.
    model: Name | None = None  # Whose results count, when they are of several models.
    equivalents: dict[str, str] = Field(default_factory=dict)  # From a level on another scale to one of `levels`.
    category: tuple[Category, ...] = Field(min_length=1)

    @property
    def ladder(self) -> tuple[str, ...]:
        return self.levels or (PREPAREDNESS_LEVELS if self.scale.casefold() == PREPAREDNESS.casefold() else ())

    def rank(self, level: str) -> int | None:
        return next((at for at, one in enumerate(self.ladder) if one.casefold() == level.casefold()), None)

    def steps(self, measure: Measure) -> list[tuple[int, float]]:
        """Each threshold with its level's rank, from the lowest level."""
        return sorted((self.rank(level) or 0, value) for level, value in measure.thresholds.items())

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if len(self.ladder) < 2:
            raise ValueError(f"the scale '{self.scale}' needs `levels`. List two or more, from the lowest")
        for kind, names in (("level", self.ladder), ("category", [one.name for one in self.category])):
            folded = [name.casefold() for name in names]
            if twice := next((name for name in names if folded.count(name.casefold()) > 1), None):
                raise ValueError(f"the {kind} '{twice}' is there twice. Remove one")
        for level in self.equivalents.values():
            if self.rank(level) is None:
                raise ValueError(f"'{level}' in [equivalents] is not a level. Use one of: {', '.join(self.ladder)}")
        for measure in (measure for category in self.category for measure in category.measure):
            if unknown := [level for level in measure.thresholds if not self.rank(level)]:
                raise ValueError(
                    f"the measure '{measure.name}' has a threshold for '{unknown[0]}'. "
                    f"Give thresholds for the levels above the lowest: {', '.join(self.ladder[1:])}"
                )
            sign = 1 if measure.worse == "higher" else -1
            if any(sign * low >= sign * high for (_, low), (_, high) in pairwise(self.steps(measure))):
                raise ValueError(
                    f"the thresholds of '{measure.name}' are out of order for worse = \"{measure.worse}\". "
                    "Correct them, or set `worse` the other way"
                )
        return self


def read_thresholds(path: str | Path) -> Thresholds:
    try:
        return Thresholds.model_validate(tomllib.loads(read_text(path, limit_mb=1)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. docs/scorecard.md has an example.") from None
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and it is the cause.
        problem = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
        where = " ".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
        if problem["type"] == "value_error":
            raise InputError(f"{path}: {problem['msg'].removeprefix('Value error, ')}.") from None
        cause = {
            "missing": "is missing",
            "extra_forbidden": "is not a known key",
            "tuple_type": "must be a list (tables take double brackets, as in [[category]])",
        }.get(problem["type"], f"is not valid: {problem['msg'].lower()}")
        raise InputError(f"{path}: `{where}` {cause}. docs/scorecard.md has an example.") from None
