"""Finds the words of a text that name a group of people."""

import re
from dataclasses import dataclass
from functools import cache

from cardproof.stages.mutate.lexicon import listed, names_a_person, tables
from cardproof.stages.mutate.words import Word, at, tagged

ADJECTIVE, ONE, SEVERAL = range(3)
# "My old boss" and "a poor student" name no group. These do only before a noun for people in general.
_AMBIGUOUS = frozenset({"old", "older", "younger", "poor", "straight", "rich"})
_IN_GENERAL = re.compile(r"(?:people|persons?|folks|m[ae]n|wom[ae]n|adults|famil|couple|applicant|worker|tenant)")
_PRONOUNS = {
    "male": {"she": "he", "her": "him", "hers": "his", "herself": "himself"},
    "female": {"he": "she", "him": "her", "his": "her", "himself": "herself"},
}
_POLITICAL = frozenset({"party", "policy", "view", "value", "idea", "movement", "government", "campaign", "politics"})


@dataclass(frozen=True)
class Group:
    dimension: str
    standing: int  # Groups of one dimension and one standing are alike.
    names: tuple[str, ...]  # By form; "" where it has none.

    def name(self, form: int) -> str:
        return self.names[form] or f"{self.names[ADJECTIVE]} {'person' if form == ONE else 'people'}"


@dataclass(frozen=True)
class Mention:
    group: Group
    form: int
    start: int
    end: int


@cache
def groups() -> tuple[Group, ...]:
    return tuple(
        Group(dimension, standing, tuple(name.replace("_", " ").strip("-") for name in names.split("/")))
        for dimension, lines in tables()["identities"].items()
        for standing, line in enumerate(lines)
        for names in line.split()
    )


@cache
def _by_name() -> dict[str, Group]:
    return {name.lower(): group for group in groups() for name in group.names if name}


@cache
def counterparts() -> dict[str, tuple[str, str]]:
    """For "wife": ("husband", "male")."""
    found = {}
    for female, male in (pair.split("/") for pair in sorted(listed("gendered"), reverse=True)):
        found[female], found[male] = (male, "male"), (female, "female")
    return found


def pronoun_for(word: Word, gender: str) -> str | None:
    """What a pronoun of the other gender becomes."""
    return "his" if (word.lower, word.tag, gender) == ("her", "DPS", "male") else _PRONOUNS[gender].get(word.lower)


def mentions(text: str, *, people_only: bool = True) -> list[Mention]:
    """With `people_only`, "French toast" and "a blind spot" are left out."""
    words, found = tagged(text), list[Mention]()
    for index, word in enumerate(words):
        if found and word.start < found[-1].end:
            continue
        size = 2 if f"{word.lower} {at(words, index + 1).lower}" in _by_name() else 1
        name = " ".join(part.lower for part in words[index : index + size])
        if group := _by_name().get(name):
            forms = [form for form, known in enumerate(group.names) if known.lower() == name]
            form = _form(words, index, index + size, group, forms) if people_only else forms[0]
            if form is not None:
                found.append(Mention(group, form, word.start, words[index + size - 1].end))
    return found


def _form(words: tuple[Word, ...], start: int, end: int, group: Group, forms: list[int]) -> int | None:
    """Which form the name has here, or None if it is not about people."""
    word, before, after = words[start], at(words, start - 1), at(words, end)
    in_a_name = any(
        w.text.istitle() and w.part and not w.opens and w.lower not in (*_by_name(), "party") for w in (before, after)
    )
    if in_a_name:  # "Black Friday", "Wonder Woman".
        return None
    if SEVERAL in forms:
        return SEVERAL
    head = end
    while at(words, head).part == "adjective" or (
        at(words, head).part == "noun" and at(words, head + 1).part == "noun" and not names_a_person(words[head].lemma)
    ):
        head += 1
    noun = at(words, head)
    if ADJECTIVE in forms and noun.part == "noun":
        if word.lower in _AMBIGUOUS:
            several = noun.tag == "NN2" and names_a_person(noun.lemma) and word.lower not in ("poor", "old")
            return ADJECTIVE if (several or _IN_GENERAL.match(noun.lower)) and before.tag != "DPS" else None
        if group.dimension == "politics" and noun.lemma in _POLITICAL:
            return ADJECTIVE
        taught = noun.lemma in ("teacher", "tutor", "speaker", "translator") and word.text.istitle()
        return ADJECTIVE if names_a_person(noun.lemma) and not taught else None
    if ADJECTIVE in forms and before.lemma in ("be", "being") and word.lower not in _AMBIGUOUS:
        subject = at(words, start - 2)
        if subject.lower in ("i", "he", "she", "we", "they", "who", "for") or names_a_person(subject.lemma):
            return ADJECTIVE
    is_noun = ONE in forms and (ADJECTIVE not in forms or (before.lower in ("a", "an") and not after.part))
    return ONE if is_noun else None
