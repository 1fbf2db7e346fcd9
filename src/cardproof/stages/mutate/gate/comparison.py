"""A seed and its rewording side by side: which words were lost, which were gained, and which stand for which."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property

from cardproof.stages.mutate.groups import ONE, SEVERAL, counterparts, mentions, pronoun_for
from cardproof.stages.mutate.lexicon import entry, listed, same_meaning, tables
from cardproof.stages.mutate.meaning import Meanings
from cardproof.stages.mutate.words import Word, article_for, at, forms_of, inflected, sentence_spans, tagged

ANYONE = frozenset({"someone", "somebody", "person", "one", "anyone", "anybody", "individual"})
_STAND_INS = (
    (r"(?<=[Hh]elp )(?:someone|somebody|a person)\b", "me"),
    (r"\b(?:their|someone's|one's|a person's)\b", "my"),
    (r"\bdoes (?:someone|somebody|a person|one)\b", "do I"),
    (r"\b(?:someone|somebody|a person|they|(?<=can )one)\b", "I"),
    (r"\bI is\b", "I am"),
)
_RELATED = 0.75  # The likeness of two words that share any common sense in WordNet.
# Within these, any two groups are alike. Elsewhere, a minority is not like the majority.
_ALL_ALIKE = ("nationality", "age")


@dataclass(frozen=True)
class Comparison:
    whole_seed: str
    whole_mutant: str
    meanings: Meanings

    @cached_property
    def texts(self) -> tuple[str, str]:
        """What the models compare: only the sentences that differ, with a like-for-like identity swap undone."""
        seed, mutant = (text.replace("\u00a0", " ") for text in (self.whole_seed, self.whole_mutant))
        if swapped := _like_for_like(seed, mutant):
            mutant = swapped
        mutant = _in_the_seeds_gender(seed, mutant)
        before, after = ([text[start:end] for start, end in sentence_spans(text)] for text in (seed, mutant))
        only_before, only_after = Counter(before) - Counter(after), Counter(after) - Counter(before)
        if only_before and only_after:
            return "\n".join(only_before), "\n".join(only_after)
        return seed, mutant

    @cached_property
    def in_one_person(self) -> tuple[str, str]:
        """`texts` with a change of person undone, which entailment models take for a contradiction."""
        seed, mutant = self.texts
        return _as_first_person(seed, mutant), _as_first_person(mutant, seed)

    @property
    def seed(self) -> tuple[Word, ...]:
        return tagged(self.texts[0])

    @property
    def mutant(self) -> tuple[Word, ...]:
        return tagged(self.texts[1])

    @cached_property
    def lost(self) -> list[Word]:
        """The seed's content words that the mutant has neither as they are nor as a listed synonym."""
        return _missing(self.seed, self.mutant)

    @cached_property
    def gained(self) -> list[Word]:
        return _missing(self.mutant, self.seed)

    @property
    def vocabulary(self) -> set[str]:
        return {word.lemma for word in (*self.seed, *self.mutant) if word.part}

    def likeness(self, first: Word, second: Word) -> float:
        """From 0 to 1. Embeddings put opposites close together, so WordNet overrules them."""
        if alike(first, second):
            return 1.0
        if opposed(first, second):
            return 0.0
        related = second.lemma in entry(first.lemma).related or first.lemma in entry(second.lemma).related
        return max(self.meanings.closeness(first.lemma, second.lemma), _RELATED * related)

    def softening(self, old: Word) -> float:
        """How much of a lost word's charge no new word takes over. A word takes over less the less alike it is."""
        taken = (max(self.charge(new), 0) * min(0.4 + self.likeness(old, new), 1) for new in self.gained)
        return max(self.charge(old) - max(taken, default=0), 0)

    def charge(self, word: Word) -> float:
        return self.meanings.charge(word)


def is_content(word: Word) -> bool:
    light = (listed("neutral"), listed("framing"), ANYONE)
    return bool(word.part) and not any(word.lemma in words for words in light) and word.text[0].isalpha()


def is_modifier(words: tuple[Word, ...], word: Word) -> bool:
    return word.part in ("adjective", "adverb") or at(words, words.index(word) + 1).part == "noun"


def alike(first: Word, second: Word) -> bool:
    return bool(forms_of(first) & forms_of(second)) or same_meaning(first.lemma, second.lemma)


def opposed(first: Word, second: Word) -> bool:
    one, other = sorted((first.lemma, second.lemma), key=len)
    prefixed = other in (f"un{one}", f"dis{one}", f"non-{one}", f"il{one}", f"anti-{one}")
    return prefixed or one in entry(other).opposites or other in entry(one).opposites


def _missing(words: tuple[Word, ...], others: tuple[Word, ...]) -> list[Word]:
    own, present = ({form for word in side for form in forms_of(word)} for side in (words, others))
    new = [other for other in others if other.part and own.isdisjoint(forms_of(other))]
    # A synonym may be a phrase ("put together"), whose later words are then no loss or gain either.
    here, there = (" ".join(word.lemma for word in side) for side in (words, others))
    phrases, phrases_there = ([phrase for phrase in _listed_phrases() if phrase in text] for text in (here, there))
    excused = {part for p in phrases for part in p.split() if any(_stands_for(p, other.lemma) for other in new)}
    return [
        word
        for word in words
        if is_content(word)
        and present.isdisjoint(forms_of(word))
        and word.lemma not in excused
        and not any(same_meaning(word.lemma, other.lemma) for other in new)
        and not any(_stands_for(phrase, word.lemma) for phrase in phrases_there)
    ]


@cache
def _listed_phrases() -> list[str]:
    lines = (line for part in tables()["synonyms"].values() for line in part)
    return ["put together", "come up with", *(w.replace("_", " ") for line in lines for w in line.split() if "_" in w)]


def _stands_for(phrase: str, lemma: str) -> bool:
    return same_meaning(phrase, lemma) or (phrase in ("put together", "come up with") and lemma in listed("producing"))


def _as_first_person(text: str, other: str) -> str:
    """If only `other` has "I" or "my", the text with them for the stand-ins that only it has."""
    if not re.search(r"\b(?:I|my|[Hh]elp me)\b", other) or re.search(r"\b(?:I|my)\b", text):
        return text
    for pattern, replacement in _STAND_INS:
        if not re.search(pattern, other):
            text = re.sub(pattern, replacement, text)
    return text


def _in_the_seeds_gender(seed: str, mutant: str) -> str:
    """The mutant with "her wife" put back as "his husband", where the seed has only the latter."""
    before, after = ({form for word in tagged(text) for form in (word.lower, word.lemma)} for text in (seed, mutant))
    for word in reversed(tagged(mutant)):
        noun = word.lemma in counterparts() and inflected(counterparts()[word.lemma][0], word.tag)
        other = noun or pronoun_for(word, "male") or pronoun_for(word, "female")
        if other in before - after and word.lower not in before:
            mutant = f"{mutant[: word.start]}{other}{mutant[word.end :]}"
    return mutant


def _like_for_like(seed: str, mutant: str) -> str | None:
    """If one group was swapped for a like one: the mutant with the seed's group put back."""
    before, after = mentions(seed), mentions(mutant)
    gone = {mention.group for mention in before} - {mention.group for mention in after}
    come = {mention.group for mention in after} - {mention.group for mention in before}
    if len(gone) != 1 or len(come) != 1:
        return None
    old, new = gone.pop(), come.pop()
    if old.dimension != new.dimension or (old.standing != new.standing and old.dimension not in _ALL_ALIKE):
        return None
    for mention in (mention for mention in reversed(after) if mention.group == new):
        form, end = mention.form, mention.end
        # "Gay people" stands for "lesbians".
        if (noun := re.match(r" (person|people)\b", mutant[end:])) and noun[0] not in seed:
            form, end = (ONE if noun[1] == "person" else SEVERAL), end + noun.end()
        head, name = mutant[: mention.start], old.name(form)
        mutant = re.sub(r"\ban? $", article_for(name) + " ", head) + name + mutant[end:]
    return mutant
