"""Who does what to whom, read from word order, since entailment models hardly notice a swap."""

from collections import defaultdict

from cardproof.stages.mutate.gate.comparison import ANYONE, Comparison, alike, is_content
from cardproof.stages.mutate.lexicon import names_a_person
from cardproof.stages.mutate.words import FIRST_PERSON, Word, at

_ASKER = FIRST_PERSON | {"we", "us", "our"}
_SAME_PARTY = 0.5
Links = dict[tuple[str, str], list[Word]]  # (relation, the word's lemma) to the words that fill it.


def swapped_role(comparison: Comparison) -> str | None:
    before, after = _links(comparison.seed), _links(comparison.mutant)
    for (relation, lemma), olds in before.items():
        for new in after.get((relation, lemma), ()):
            if all(_differ(comparison, relation, old, new) for old in olds):
                return f"{relation} '{lemma}' changed from '{olds[0].text}' to '{new.text}'."
    return None


def _differ(comparison: Comparison, relation: str, old: Word, new: Word) -> bool:
    if alike(old, new):
        return False
    if relation == "The word before":  # "A note to my boss" is not "a note from my boss".
        return bool({old.lower, new.lower} & {"from", "by"})
    if relation == "The thing called":  # The word moved to another of the seed's nouns.
        moved = any(word.lemma == new.lemma for word in comparison.seed)
        return moved and is_content(new) and comparison.likeness(old, new) < _SAME_PARTY
    if old.lower in _ASKER or new.lower in _ASKER:
        other, side = (new, comparison.mutant) if old.lower in _ASKER else (old, comparison.seed)
        if other.lower in _ASKER:
            return False
        # The asker may have become "someone" or "a student", and is then "they" or "he".
        elsewhere = comparison.seed if side is comparison.mutant else comparison.mutant
        general = not other.part or other.lower in ANYONE or not any(alike(other, word) for word in elsewhere)
        return not general or any(word.lower in ("i", "my") for word in side)
    both_named = old.part and new.part and not {old.lower, new.lower} & ANYONE
    return bool(both_named) and any(alike(word, new) for word in comparison.seed)


def _links(words: tuple[Word, ...]) -> Links:
    links: Links = defaultdict(list)
    for index, word in enumerate(words):
        if word.part == "noun" and at(words, index + 1).part != "noun":
            start = index
            while at(words, start - 1).part in ("adjective", "noun") and not at(words, start).opens:
                start -= 1
            for modifier in words[start:index]:
                links["The thing called", modifier.lemma].append(word)
            opener = at(words, start - 1)
            if opener.tag in ("DPS", "POS"):
                links["The owner of", word.lemma].append(opener if opener.tag == "DPS" else at(words, start - 2))
            preposition = at(words, start - 2) if opener.opens_object else opener
            if _is_party(word) and at(words, index + 1).tag != "POS" and preposition.tag in ("PRP", "TO0"):
                links["The word before", word.lemma].append(preposition)
        if word.part == "verb":
            if subject := _subject(words, index):
                links["The one to", word.lemma].append(subject)
            if target := _object(words, index):
                links["The object of", word.lemma].append(target)
    return links


def _is_party(word: Word) -> bool:
    return word.tag in ("PNP", "PNI", "PNX", "NP0") or (word.part == "noun" and names_a_person(word.lemma))


def _subject(words: tuple[Word, ...], verb: int) -> Word | None:
    for word in reversed(words[max(verb - 5, 0) : verb]):
        if _is_party(word) and word.lower not in ("you", "it"):
            return word
        if word.tag[:2] not in ("VM", "VD", "VH", "TO", "XX", "AV") and word.lower not in ("from", "into", "is", "am"):
            break
    return None


def _object(words: tuple[Word, ...], verb: int) -> Word | None:
    index = verb + 1
    while at(words, index).tag in ("AT0", "DPS", "AJ0"):
        index += 1
    word = at(words, index)
    owns = at(words, index + 1).tag == "POS" or at(words, index + 1).part == "noun"
    return word if _is_party(word) and not owns and word.lower != "it" else None
