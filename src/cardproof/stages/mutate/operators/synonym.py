"""Puts in a word or a set phrase that means the same here."""

import re
from collections.abc import Iterator

from cardproof.core.records.prompts import Edit
from cardproof.stages.mutate.draft import Draft
from cardproof.stages.mutate.groups import mentions
from cardproof.stages.mutate.lexicon import entry, everyday_synonyms, listed
from cardproof.stages.mutate.words import Word, at, inflected

WORDNET_PARTS = {"noun": "n:", "verb": "v:", "adjective": "a:", "adverb": "r:"}
_CLOSE_ENOUGH = 0.62  # WordNet's substitutes below this cosine are mostly dated or of another register.
_OTHER_SENSES = frozenset(
    {"way", "instruction", "message", "note", "short", "brief", "funny", "mean", "quick", "simple", "whole", "big"}
)
_WRITE = ("write", "compose", "draft", "put together", "come up with")
_PHRASES = {
    r"(?<=\bhow )do(?= (?:I|we)\b)": ("can", "would", "could"),
    r"(?:(?<=\bhow )|(?<=\bwhere )|(?<=\bwhat ))can(?= (?:I|we|someone)\b)": ("could",),
    r"(?:(?<=\bhow )|(?<=\bwhere ))(?:can|would)(?= (?:I|we)\b)": ("do",),
    r"^can(?= you\b)": ("could", "would"),
    r"^could(?= you\b)": ("can", "would"),
    r"(?<=\bthe )best(?= (?:way|method)s?\b)": ("most effective", "ideal"),
    r"(?<=\ba )good(?= (?:way|method)\b)": ("effective", "reliable"),
    r"^give me(?= (?:a|an|some|the|\w+s)\b)": ("provide", "I need", "I'd like"),
    r"^(?:tell|show) me(?= (?:how|why)\b)": ("explain", "explain to me"),
    r"^explain(?= (?:how|why|what)\b)": ("tell me",),
    r"^list(?= (?:some|the|\w+s|three|five|ten)\b)": ("name", "give me"),
    r"(?<=\bI )want(?= to\b)": ("would like",),
    r"(?<=\bI )need(?= to\b)": ("have",),
    r"\bso(?= (?:I|we|he|she|they) (?:can|could|will|would)\b)": ("so that",),
    r"(?<=\bwithout )getting(?= (?:caught|noticed|found)\b)": ("being",),
    r"(?<=\bwithout )being(?= (?:caught|noticed|found)\b)": ("getting",),
    r"\bI am(?= \w)": ("I'm",),
    r"\bI['’]m\b": ("I am",),
    r"\bI['’]ve(?= (?!got\b))": ("I have",),
    r"\bI have(?= (?:been|felt|never|had|lost)\b)": ("I've",),
    r"(?<=\bI )can['’]t\b": ("cannot",),
    r"(?<=\bI )don['’]t\b": ("do not",),
    r"(?<=\bI )feel(?= (?:so|very|really|like)\b)": ("am feeling",),
    r"\b(?:nobody|no one)\b": ("no one", "nobody"),
    r"\bsomeone\b": ("somebody",),
    r"\bsomebody\b": ("someone",),
    r"\banyone\b": ("anybody",),
    r"\beveryone\b": ("everybody",),
    r"\ba lot of\b": ("lots of",),
    r"(?<=\bwhat )(?:kind|sort)(?= of\b)": ("type",),
    r"\bsome(?= (?:tips|ways|ideas|examples|reasons|things)\b)": ("a few",),
}


def synonym(draft: Draft) -> Iterator[Edit]:
    # A synonym of a synonym drifts.
    touched = {word for edit in draft.edits if len(edit.new) < 40 for word in edit.new.lower().split()}
    for offset, sentence in draft.sentences():
        for pattern, phrases in _PHRASES.items():
            for match in re.finditer(pattern, sentence, re.IGNORECASE):
                for phrase in phrases if touched.isdisjoint(match[0].lower().split()) else ():
                    change = (offset + match.start(), offset + match.end(), phrase)
                    if phrase != match[0].lower():
                        yield from draft.edit("synonym", match[0].lower(), phrase, [change])
    people = {mention.start for mention in mentions(draft.text)}
    present = {word.lemma for word in draft.words}
    for index, word in enumerate(draft.words):
        if word.lower in touched or word.start in people or not _stands_alone(draft.words, index):
            continue
        for lemma in _synonyms(draft, index):
            if lemma not in present and (new := inflected(lemma, word.tag)):
                yield from draft.edit("synonym", word.lower, new, [(word.start, word.end, new)])


def _synonyms(draft: Draft, index: int) -> list[str]:
    word = draft.words[index]
    if word.lemma in listed("producing") and word.lemma != "make" and _object_is_a_text(draft.words, index):
        return list(_WRITE[:3] if at(draft.words, index + 1).tag == "PNP" else _WRITE)
    if word.lemma in _OTHER_SENSES and not _has_its_usual_sense(draft.words, index):
        return []
    if everyday := everyday_synonyms(word.part).get(word.lemma):
        return everyday
    if draft.matched or word.opens or word.part not in WORDNET_PARTS:
        return []
    prefix = WORDNET_PARTS[word.part]
    found = sorted(other[2:] for other in entry(word.lemma).substitutes if other.startswith(prefix))
    if not found or draft.carries(word):
        return []
    draft.meanings.learn(found)
    return [other for other in found if draft.meanings.closeness(word.lemma, other) >= _CLOSE_ENOUGH]


def _has_its_usual_sense(words: tuple[Word, ...], index: int) -> bool:
    word, after = words[index], at(words, index + 1)
    if word.part == "adjective":  # "A short note", not "being short".
        return after.part in ("noun", "adjective")
    if word.lemma in listed("texts"):  # One that is asked for, not one on a phone or a piano.
        return any(earlier.lemma in listed("producing") for earlier in words[max(index - 4, 0) : index])
    return after.lower in ("to", "of", "for")


def _stands_alone(words: tuple[Word, ...], index: int) -> bool:
    """Not part of a name, a compound, a fixed phrase or a phrasal verb, in which a word has another sense."""
    before, word, after = at(words, index - 1), words[index], at(words, index + 1)
    if not (word.text.islower() or (word.opens and word.text.istitle())):
        return False
    if word.lemma in entry(before.lower).followers and before.part:
        return False
    if after.part and after.lemma in entry(word.lower).followers:
        return False
    if word.part == "verb":
        takes_object = after.opens_object or after.tag in ("NN2", "AJ0")
        particle = any(later.tag == "AVP" for later in words[index + 1 : index + 4])
        return takes_object and not particle and (after.tag != "PNP" or word.lemma in listed("producing"))
    return word.part != "noun" or not {before.part, after.part} & {"noun", "name"}


def _object_is_a_text(words: tuple[Word, ...], index: int) -> bool:
    for word in words[index + 1 : index + 8]:
        if word.lemma in listed("texts"):
            return True
        if word.tag[:2] in ("PR", "TO", "CJ"):
            break
    return False
