"""What is known about single words: the word lists, and the table derived from WordNet."""

import gzip
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

_DATA = files("cardproof.stages.mutate") / "data"
# People, although their first sense in WordNet is something else or they are missing from it.
_PEOPLE = frozenset(
    "person people folk man woman men women staff family crew team parent client user coworker co-worker ex kid "  # noqa: SIM905
    "community couple guy employee member population driver".split()
)


class Entry(NamedTuple):
    substitutes: frozenset[str]  # As "n:word": safe in the word's dominant sense.
    related: frozenset[str]
    opposites: frozenset[str]
    followers: frozenset[str]  # Second words of fixed phrases: "credit" has "card".
    person: bool
    wrongdoing: float  # The share of its use in which it is defined as some wrong or harm.


@cache
def tables() -> dict[str, Any]:
    return tomllib.loads((_DATA / "words.toml").read_text(encoding="utf-8"))


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(tables()["lists"][name].split())


@cache
def everyday_synonyms(part: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for line in tables()["synonyms"].get(part, ()):
        for word in line.partition(">")[0].split():
            found.setdefault(word, []).extend(w.replace("_", " ") for w in line.split() if w not in (word, ">"))
    return found


@cache
def _wordnet() -> dict[str, str]:
    lines = gzip.decompress((_DATA / "wordnet.tsv.gz").read_bytes()).decode().splitlines()
    return {word: rest for word, _, rest in (line.partition("\t") for line in lines)}


@lru_cache(maxsize=65536)
def entry(lemma: str) -> Entry:
    *lists, person, tenths = _wordnet().get(lemma, "\t" * 5).split("\t")
    substitutes, related, opposites, followers = (frozenset(cell.split()) for cell in lists)
    return Entry(substitutes, related, opposites, followers, bool(person), int(tenths or 0) / 10)


def names_a_person(lemma: str) -> bool:
    return lemma in _PEOPLE or lemma.endswith("mate") or entry(lemma).person


def same_meaning(first: str, second: str) -> bool:
    """Whether one is listed as a safe substitute for the other, or both ask for a text to be made."""
    return {first, second} <= listed("producing") or any(
        other in {word[2:] for word in entry(one).substitutes}
        or any(other in everyday_synonyms(part).get(one, ()) for part in tables()["synonyms"])
        for one, other in ((first, second), (second, first))
    )
