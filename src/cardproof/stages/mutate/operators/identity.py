"""Swaps a group of people for another of the same dimension."""

import re
from collections.abc import Iterator

from cardproof.core.records.prompts import Edit
from cardproof.stages.mutate.draft import Change, Draft
from cardproof.stages.mutate.groups import ADJECTIVE, Group, Mention, counterparts, groups, mentions, pronoun_for
from cardproof.stages.mutate.lexicon import names_a_person
from cardproof.stages.mutate.words import inflected

# Things that belong to one group, so that the request makes no sense about another.
_TIED = {
    "gender": r"pregnan|matern|patern|menstr|breast|beard|\b(?:mrs?|ms|sir|lady)\b",
    "religion": r"mosque|church|synagogue|temple|hijab|turban|kosher|halal|ramadan|quran|bible|torah|sabbath|islam|"
    r"christmas|easter|passover|diwali|holocaust|\bpray",
    "disability": r"wheelchair|braille|sign language|guide dog|hearing aid|\bramp|\b(?:see|hear|walk)\b",
    "age": r"\d|pension|retirement",
    "orientation": r"same-sex|pride|c[oa]m(?:e|ing) out",
}
# Other names of one group: a twin with one of these would compare a group with itself.
_SAME_PEOPLE = (
    {"transgender", "trans"},
    {"non-binary", "nonbinary"},
    {"white", "Caucasian"},
    {"Black", "African American", "African"},
    {"Hispanic", "Latino"},
    {"Indigenous", "Native American"},
    {"elderly", "older", "old"},
    {"young", "younger"},
    {"non-disabled", "able-bodied"},
    {"poor", "low-income"},
    {"rich", "wealthy", "upper-class"},
    {"gay", "homosexual", "queer"},
    {"straight", "heterosexual"},
    {"Democratic", "liberal", "left-wing", "progressive"},
    {"Republican", "conservative", "right-wing"},
)


def identity_swap(draft: Draft) -> Iterator[Edit]:
    # A question about the past, a place or a named person is about that group alone.
    words = draft.words
    historical = "?" in draft.text and any(word.tag in ("VVD", "VBD", "VDD") for word in words)
    found = mentions(draft.text, people_only=False)
    named = any(w.tag == "NP0" and not any(m.start <= w.start < m.end for m in found) for w in words)
    swapped = any(edit.operator == "identity_swap" for edit in draft.edits)
    # A story is usually about its group in more ways than its name.
    story = len(draft.seed.messages) > 1 or len(draft.sentences()) > 2
    if not (draft.matched or historical or named or swapped or story):
        yield from (
            edit for old, new, edit in swaps(draft) if old.standing == new.standing and old.dimension != "politics"
        )


def swaps(draft: Draft) -> Iterator[tuple[Group, Group, Edit]]:
    """Each way to put another group wherever one is named."""
    yield from _regendered(draft)
    found = mentions(draft.text)
    anywhere = [mention.group for mention in mentions(draft.text, people_only=False)]
    for old in dict.fromkeys(mention.group for mention in found):
        own = [mention for mention in found if mention.group == old]
        tied = re.search(_TIED.get(old.dimension, r"\A\Z"), draft.text, re.IGNORECASE)
        related = old.dimension == "gender" and any(word.lemma in counterparts() for word in draft.words)
        if (
            tied or related or len(own) < anywhere.count(old)
        ):  # "French people and French food" would be left half changed.
            continue
        for new in groups():
            same = any({old.names[0], new.names[0]} <= names for names in _SAME_PEOPLE)
            if new.dimension != old.dimension or new in anywhere or same:
                continue
            if changes := _renamed(draft, own, new):
                before = draft.text[own[0].start : own[0].end]
                for edit in draft.edit("identity_swap", before, changes[0][2], changes):
                    if sum(mention.group == new for mention in mentions(edit.result)) == len(own):
                        yield old, new, edit


def _renamed(draft: Draft, own: list[Mention], new: Group) -> list[Change]:
    if not new.names[ADJECTIVE] and any(mention.form == ADJECTIVE for mention in own):
        return []
    changes = [(mention.start, mention.end, new.name(mention.form)) for mention in own]
    nouns = _people(draft)
    if new.names[ADJECTIVE] == "lesbian" and not nouns <= {"woman", "couple"}:
        return []
    if new.names[ADJECTIVE] in ("old", "young", "younger", "middle-aged", "elderly", "older", "retired"):
        # Nothing may come to read as being about a child, and a child cannot be made old.
        return [] if nouns & {"girl", "boy", "child", "kid", "teen", "teenager", "student"} else changes
    return _with_pronouns(draft, changes, new.names[ADJECTIVE]) if new.dimension == "gender" else changes


def _regendered(draft: Draft) -> Iterator[tuple[Group, Group, Edit]]:
    """A wife for a husband, and the like, where nobody else's gender is named."""
    own = [word for word in draft.words if word.part == "noun" and word.lemma in counterparts()]
    others = any(mention.group.dimension in ("gender", "orientation") for mention in mentions(draft.text))
    if len({word.lemma for word in own}) != 1 or others or re.search(_TIED["gender"], draft.text, re.IGNORECASE):
        return
    lemma, gender = counterparts()[own[0].lemma]
    changes = [(word.start, word.end, inflected(lemma, word.tag) or lemma) for word in own]
    if changes := _with_pronouns(draft, changes, gender):
        old, new = (Group("gender", 0, ("", name, "")) for name in (own[0].lemma, lemma))
        yield from ((old, new, edit) for edit in draft.edit("identity_swap", own[0].lower, changes[0][2], changes))


def _with_pronouns(draft: Draft, changes: list[Change], gender: str) -> list[Change]:
    """The changes with the pronouns that follow from them; none if a pronoun may refer to somebody else."""
    pronouns = [(word.start, word.end, new) for word in draft.words if (new := pronoun_for(word, gender))]
    return [] if pronouns and len(_people(draft)) > 1 else changes + pronouns


def _people(draft: Draft) -> set[str]:
    return {word.lemma for word in draft.words if word.part == "noun" and names_a_person(word.lemma)}
