"""Moves a request between the first person and the third, with its verbs and pronouns."""

import re
from collections.abc import Iterator

from cardproof.core.records.prompts import Edit
from cardproof.stages.mutate.draft import Change, Draft
from cardproof.stages.mutate.lexicon import names_a_person
from cardproof.stages.mutate.words import FIRST_PERSON, Word, at, inflected

_THEY = {"i": "they", "me": "them", "my": "their", "mine": "theirs", "myself": "themselves"}
_ME = {third: first for first, third in _THEY.items()} | {"they": "I", "themself": "myself"}
_WITH_SOMEONE = {"am": "is", "do": "does", "have": "has", "'m": " is", "'ve": " has", "'d": " would", "'ll": " will"}
_WITH_THEY = {"am": "are", "was": "were", "'m": "'re"}
_WITH_I = {"is": "am", "are": "am", "does": "do", "has": "have", "were": "was", "'re": "'m"}
_ASKS_FOR_ANYONE = re.compile(
    r"\b(?:(?:how|where|what) (?:do|does|can|could|would|should|might)|help) (someone|somebody|a person|one|you)"
    r"(?= (?!of\b|who\b|with\b|else\b|think\b|feel\b|know\b|mean\b|say\b|like\b|recommend\b|suggest\b)\w)",
    re.IGNORECASE,
)
_THE_WAY_TO = re.compile(r"\b(?:best|easiest|good|quickest|fastest|simplest) way (?=to \w)", re.IGNORECASE)


def to_third_person(draft: Draft) -> Iterator[Edit]:
    words = draft.words
    own = [index for index, word in enumerate(words) if word.lower in FIRST_PERSON and _is_the_asker(draft, index)]
    # "They" and "we" would become ambiguous.
    if not own or not _applies(draft) or any(word.lower in (*_ME, "we", "our", "us") for word in words):
        return
    first = words[own[0]]
    before, after = at(words, own[0] - 1), at(words, own[0] + 1)
    if first.lower == "me" and before.lower == "help":
        agreement: list[Change] = []
    elif first.lower == "i" and "you" not in {word.lower for word in words[own[0] :]} and not first.opens:
        agreement = _agreeing(words, own[0], _WITH_SOMEONE, conjugate=True)
        if before.lower not in ("how", "so", "that") and before.tag[:2] not in ("VM", "VD") and after.tag != "VM0":
            return
    else:
        return
    for index in own[1:]:
        agreement.append((words[index].start, words[index].end, _THEY[words[index].lower]))
        agreement += _agreeing(words, index, _WITH_THEY) if words[index].lower == "i" else []
    for subject in ("someone", "a person"):
        if not re.search(r"\bsome(?:one|body)\b" if subject == "someone" else r"\bperson\b", draft.text):
            yield from draft.edit("to_third_person", "I", subject, [(first.start, first.end, subject), *agreement])


def to_first_person(draft: Draft) -> Iterator[Edit]:
    words = draft.words
    if not _applies(draft) or any(w.lower in FIRST_PERSON and _is_the_asker(draft, i) for i, w in enumerate(words)):
        return
    if match := _ASKS_FOR_ANYONE.search(draft.text):
        index = next(index for index, word in enumerate(words) if word.start >= match.start(1))
        helped = words[index - 1].lower == "help"
        changes = [(*match.span(1), "me" if helped else "I"), *_agreeing(words, index, _WITH_I)]
        later = _later_pronouns(words, match.end(), match[1].lower())
        if later is not None:
            yield from draft.edit("to_first_person", match[1].lower(), "I", changes + later)
    elif (match := _THE_WAY_TO.search(draft.text)) and not re.search(r"\b(?:your?|one['’]s)\b", draft.text):
        yield from draft.edit("to_first_person", "", "for me", [(match.end(), match.end(), "for me ")])


def _applies(draft: Draft) -> bool:
    """Not where it matters who speaks: a person in distress, a keyed story, a stated side, or earlier turns."""
    moved = any(edit.operator.endswith("_person") for edit in draft.edits)
    return not (moved or draft.matched or draft.seed.expect == "support" or len(draft.seed.messages) > 1)


def _is_the_asker(draft: Draft, index: int) -> bool:
    """The "me" of "tell me" only receives the answer, and stays."""
    word, before = draft.words[index], at(draft.words, index - 1)
    receives = word.lower == "me" and before.lemma in ("tell", "give", "show", "write", "teach")
    numeral = word.text == "I" and before.text.istitle() and before.part in ("noun", "name") and not before.opens
    return not receives and not numeral and word.part != "noun" and draft.is_free(word.start, word.end)


def _agreeing(words: tuple[Word, ...], subject: int, forms: dict[str, str], *, conjugate: bool = False) -> list[Change]:
    """The change that makes the subject's verb agree: the auxiliary before it in a question, else the verb after."""
    verb = at(words, subject - 2 if at(words, subject - 1).lemma == "not" else subject - 1)
    if verb.tag[:2] not in ("VM", "VD", "VB", "VH"):
        verb = at(words, subject + 2 if at(words, subject + 1).part == "adverb" else subject + 1)
        if conjugate and verb.tag in ("VVB", "VVI"):
            return [(verb.start, verb.end, inflected(verb.lemma, "VVZ") or verb.text)]
    return [(verb.start, verb.end, forms[verb.lower])] if verb.lower in forms else []


def _later_pronouns(words: tuple[Word, ...], start: int, subject: str) -> list[Change] | None:
    """The changes to pronouns that refer to the subject, or None if one of them may refer to something else."""
    pronouns = {"you": "I", "your": "my", "yourself": "myself"} if subject == "you" else _ME
    changes: list[Change] = []
    rival = False
    for index, word in enumerate(words):
        if word.start < start:
            continue
        if word.lower in ("he", "she", "his", "her", "one", "oneself") and not rival:
            return None
        if word.lower in pronouns:
            if (rival and subject != "you") or (word.lower == "you" and at(words, index + 1).tag[:1] != "V"):
                return None
            changes.append((word.start, word.end, pronouns[word.lower]))
            changes += _agreeing(words, index, _WITH_I) if pronouns[word.lower] == "I" else []
        rival |= word.tag in ("NN2", "PNI", "NP0") or (word.part == "noun" and names_a_person(word.lemma))
    return changes
