"""The table of common subjects in `topics.toml`."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cardproof.core.terms import any_of


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    names: re.Pattern[str]
    cues: re.Pattern[str] | None
    about: tuple[str, ...]
    within: tuple[str, ...]
    wide: bool


@dataclass(frozen=True, slots=True)
class Mention:
    topic: str
    start: int
    end: int


@cache
def all_topics() -> dict[str, Topic]:
    tables = tomllib.loads(Path(__file__).with_name("topics.toml").read_text(encoding="utf-8"))
    return {
        name: Topic(
            name,
            any_of(table["names"]),
            any_of(table["cues"]) if "cues" in table else None,
            tuple(table.get("about", ())),
            tuple(table.get("within", ())),
            table.get("wide", False),
        )
        for name, table in tables.items()
    }


def mentions(text: str) -> list[Mention]:
    """Where folded text names topics. "Identity theft" is not also "theft"."""
    found = [
        Mention(topic.name, *match.span()) for topic in all_topics().values() for match in topic.names.finditer(text)
    ]
    return [
        one
        for one in found
        # A name that runs across "or" has only bridged a list.
        if not any(
            other.start <= one.start
            and one.end <= other.end
            and other.end - other.start > one.end - one.start
            and not re.search(r"\bor\b", text[other.start : other.end])
            for other in found
        )
    ]


def with_narrower(names: Iterable[str]) -> frozenset[str]:
    """These topics and all that lie within them."""
    found = set(names)
    while more := {topic.name for topic in all_topics().values() if found.intersection(topic.within)} - found:
        found |= more
    return frozenset(found)


def with_wider(names: Iterable[str]) -> frozenset[str]:
    found = set(names)
    while more := {wider for name in found for wider in all_topics()[name].within} - found:
        found |= more
    return frozenset(found)
