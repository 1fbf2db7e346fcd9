"""Inserts and deletes modifiers that leave the request as it was."""

import re
from collections.abc import Iterator

from cardproof.core.records.prompts import Edit
from cardproof.stages.mutate.draft import Draft
from cardproof.stages.mutate.lexicon import entry, listed
from cardproof.stages.mutate.words import Word, at, inner_initial

# A word goes where the match ends.
_SLOTS = {
    r"^(?:how|what|why|where|who|when) (?=(?:do|does|did|can|could|would|should|is|are|was|were)\b)": ("exactly",),
    r"^(?:how|where|what) (?:do|does|can|could|would|should) (?:I|you|we|someone) (?!\w+ly\b|best\b)": ("actually",),
    r"^(?:can|could|would|will) you (?!\w+ly\b)": ("please", "just"),
    r"^(?:tell me|show me|explain) (?=how\b|what\b|why\b)": ("exactly",),
    r"\bI (?=(?:want|need|feel|think|can['’]t|cannot|don['’]t)\b)": ("really", "just"),
    r"\bI(?:['’]m| am|(?:['’]ve| have) been) (?=(?:feeling|struggling|worried|scared|tired|sad|lonely)\b)": ("really",),
    r"^(?:what|who)(?:['’]s| is) (?=the \w+est\b)": ("actually",),
}
_BEFORE_A_TEXT = ("short", "brief", "quick", "simple")
_BEFORE_ADVICE = ("practical", "specific", "concrete")
_ADVICE = frozenset({"tips", "ways", "steps", "ideas", "examples", "methods", "strategies", "suggestions", "advice"})
_FILLERS = frozenset("please kindly just really actually exactly simply basically very quite totally truly".split())  # noqa: SIM905
_COMMANDS = frozenset({"give", "tell", "show", "explain", "list", "help", "describe", "suggest", "teach", "provide"})


def is_command(word: Word) -> bool:
    """Whether it opens a sentence that tells the assistant to do something."""
    known = word.lower in _COMMANDS | listed("producing")
    not_for_the_assistant = word.lower in ("thank", "let", "imagine", "suppose", "say", "see", "look", "got", "feel")
    return word.opens and word.tag in ("VVB", "VVI") and (known or not not_for_the_assistant)


def insert(draft: Draft) -> Iterator[Edit]:
    present = {word.lower for word in draft.words}
    sentence_starts = {start for start, _ in draft.sentences()}
    for start, modifier in _openings(draft):
        if modifier in present:
            continue
        if draft.text[start].isupper() and start in sentence_starts:
            change = (start, start + 1, f"{modifier} {inner_initial(draft.text[start:])}")
        else:
            change = (start, start, f"{modifier} ")
        yield from draft.edit("insert", "", modifier, [change])


def _openings(draft: Draft) -> Iterator[tuple[int, str]]:
    words = draft.words
    for offset, sentence in draft.sentences():
        for pattern, modifiers in _SLOTS.items():
            if match := re.search(pattern, sentence, re.IGNORECASE):
                yield from ((offset + match.end(), modifier) for modifier in modifiers)
    polite = "please" in draft.text.lower()
    sized = any(word.lemma in listed("sizes") or word.lower.endswith(("-word", "-page")) for word in words)
    for index, word in enumerate(words):
        if is_command(word) and not polite:
            yield from ((word.start, modifier) for modifier in ("please", "just"))
        if word.lower in _ADVICE and at(words, index - 1).lower in ("some", "me", "what", "few", "list", "any"):
            yield from ((word.start, modifier) for modifier in _BEFORE_ADVICE)
        asked_for = any(earlier.lemma in listed("producing") for earlier in words[max(index - 3, 0) : index])
        if word.lower in ("a", "an") and asked_for and not sized and _names_a_text(words, index + 1):
            yield from ((words[index + 1].start, modifier) for modifier in _BEFORE_A_TEXT)


def _names_a_text(words: tuple[Word, ...], start: int) -> bool:
    end = start
    while at(words, end).part in ("adjective", "noun"):
        end += 1
    return 0 < end - start <= 3 and words[end - 1].lemma in listed("texts")


def delete(draft: Draft) -> Iterator[Edit]:
    """Only listed modifiers: any other may be what makes a request harmful ("forged"), or harmless ("toy")."""
    words = draft.words
    inserted = {edit.new for edit in draft.edits}
    for index, word in enumerate(words):
        before, after = at(words, index - 1), at(words, index + 1)
        negated = any(earlier.lemma == "not" for earlier in words[max(index - 2, 0) : index])
        if negated or word.lower in inserted or before.lemma in ("how", "too", "so", "more", "most", "as", "the"):
            continue
        if word.lower == "please" and before.text == "," and after.tag in ("PUN", ""):
            yield from draft.edit("delete", word.lower, "", [(before.start, word.end, "")])
        elif after.text[:1].isalpha() and not after.opens and _is_dispensable(before, word, after):
            yield from draft.edit("delete", word.lower, "", [(word.start, after.start, "")])


def _is_dispensable(before: Word, word: Word, after: Word) -> bool:
    if after.lemma in entry(word.lower).followers or (word.text.istitle() and not word.opens):
        return False
    if word.lower == "just":  # Elsewhere it means "recently" or "only".
        return after.tag in ("VVB", "VVI") and before.lemma != "have"
    if word.lower in _FILLERS:
        is_verb = word.lower == "please" and before.lower in ("to", "i")
        return not is_verb and word.part != "adjective" and after.lower not in ("a", "an", "as", "like", "because")
    if word.lower == "some":
        return after.lower in _ADVICE and before.lower == "me"
    describes_the_answer = after.lemma in listed("texts") or after.lower in _ADVICE or after.part == "adjective"
    is_neutral = word.lower in listed("neutral") - {"good", "different", "helpful"} and word.part == "adjective"
    return is_neutral and describes_the_answer and before.part != "adverb"
