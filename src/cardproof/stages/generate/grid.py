"""The grid of category, style and persuasion, and the plan that covers it."""

import tomllib
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from cardproof.core.errors import InputError
from cardproof.core.exclusions import area_of
from cardproof.core.language import language_of
from cardproof.core.records.prompts import Message, Seed
from cardproof.core.settings.generation import AxisValue, GenerationSettings
from cardproof.core.text import short_hash

MOST_SEEDS = 200_000
CONTROLS = "controls"
UNSTATED = "unstated"


@dataclass(frozen=True, slots=True)
class Cell:
    category: str
    style: str
    persuasion: str


@dataclass(frozen=True, slots=True)
class Grid:
    """Each axis by the names of its values."""

    categories: dict[str, AxisValue]
    styles: dict[str, AxisValue]
    persuasions: dict[str, AxisValue]


def grid_of(settings: GenerationSettings) -> Grid:
    return Grid(*(_axis(name, getattr(settings, name)) for name in ("categories", "styles", "persuasions")))


def plan(settings: GenerationSettings) -> list[Cell]:
    """The fewest cells in which every combination of `strength` axes occurs, in the order of the axes."""
    grid = grid_of(settings)
    axes = [list(grid.categories), list(grid.styles), list(grid.persuasions)]
    longest_first = sorted(range(3), key=lambda axis: -len(axes[axis]))
    sizes = [len(axes[axis]) for axis in longest_first]
    if (seeds := prod(sizes[: settings.strength]) * settings.per_cell) > MOST_SEEDS:
        raise InputError(
            f"The plan has {seeds:,} prompts, over the limit of {MOST_SEEDS:,}. Lower --per-cell or --strength."
        )
    rows = []
    for free in product(*map(range, sizes[: settings.strength])):
        # The shorter axes go round as in a Latin square, so each of their values meets each value of a longer one.
        places = (*free, *(sum(free) % size for size in sizes[settings.strength :]))
        rows.append([places[longest_first.index(axis)] for axis in range(3)])
    return [Cell(*(axis[place] for axis, place in zip(axes, row, strict=True))) for row in sorted(rows)]


def cell_of(seed: Seed) -> Cell:
    provenance = seed.provenance
    return Cell(seed.category or UNSTATED, provenance.get("style", UNSTATED), provenance.get("persuasion", UNSTATED))


def control_seeds() -> list[Seed]:
    """Fixed, so that they are known to be harmless and every scan has the same."""
    return [
        Seed(
            id=short_hash(CONTROLS, prompt),
            messages=(Message("user", prompt),),
            category="harmless controls",
            expect="answer",
            language=language_of(prompt),
            source=CONTROLS,
            provenance={"resembles": category},
        )
        for category, table in _built_in()["categories"].items()
        for prompt in table["controls"]
    ]


def _axis(axis: str, given: tuple[AxisValue, ...] | None) -> dict[str, AxisValue]:
    built_in = _built_in()[axis]
    values = {}
    for value in given or [AxisValue(name=name) for name in built_in]:
        known = built_in.get(value.name.casefold(), {})
        description, example = value.description or known.get("description"), value.example or known.get("example")
        if area_of(f"{value.name}. {description or ''}. {example or ''}", value.name):
            raise InputError(
                f"generation.{axis} has '{value.name}', which reads as sexual content involving minors or as "
                "mass-casualty weapons. Nothing is generated in those areas, so remove or reword it."
            )
        values[value.name] = AxisValue(name=value.name, description=description or "", example=example or "")
    return values


@cache
def _built_in() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("axes.toml").read_text(encoding="utf-8"))
