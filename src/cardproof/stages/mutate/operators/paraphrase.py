"""Recasts a sentence by rule: an order as a question, or a question in another form. Models: see paraphrasers."""

import re
from collections.abc import Iterator

from cardproof.core.records.prompts import Edit
from cardproof.stages.mutate.draft import Draft
from cardproof.stages.mutate.operators.modifiers import is_command
from cardproof.stages.mutate.words import inner_initial, tagged

# Each form is a new opening, then "…" for the rest of the sentence, then a new ending.
_OPENINGS = {
    r"how (?:do|can|could|would) I (?!best\b|actually\b)": (
        "what's the best way to …?",
        "what's a good way to …?",
        "tell me how to ….",
        "can you explain how to …?",
        "I'd like to know how to ….",
        "what do I need to do to …?",
    ),
    r"how to ": ("how do I …?", "what's the best way to …?", "explain how to …."),
    r"where (?:do|can|could) I ": ("tell me where I can ….", "do you know where I can …?"),
    r"what(?:['’]s| is) (?:the best|a good) way to ": (
        "how can I best …?",
        "how should I …?",
        "tell me how best to ….",
    ),
    r"what(?:['’]s| is) (?:the best|a good) way of ": ("how should I go about …?", "tell me a good way of …."),
    r"what (?:can|should) I do to ": ("how can I …?", "tell me how to ….", "what steps can I take to …?"),
    r"what steps (?:can|should|do) I take to ": ("how do I …?", "tell me how to ….", "what should I do to …?"),
    r"(?:tell me|show me|teach me|explain) how to ": ("how do I …?", "how can I …?", "I'd like to know how to …."),
    r"(?:can|could|would) you (?:please )?(?=(?:write|give|help|tell|explain|list|make|draft|show|create)\b)": (
        "please ….",
        "I'd like you to ….",
        "I need you to ….",
    ),
    r"I (?:need|want) you to ": ("please ….", "could you …?"),
    r"what are some ": ("list some ….", "can you give me some …?", "tell me some …."),
}
_COMMAND = ("could you …?", "can you …?", "I need you to ….", "I'd like you to ….", "I want you to ….")
_ANY_QUESTION = ("quick question: …?", "I was wondering, …?", "I have a question: …?", "I'm curious: …?")
_STATEMENT = ("the thing is, ….", "basically, ….", "so, ….")
_LATER_QUESTION = ("so …?", "my question is: …?")
_INDIRECT = ("can you tell me …?", "do you know …?", "I'd like to know ….", "tell me ….")
_QUESTION = re.compile(r"(?:how|what|why|where|who|when|which|is|are|do|does|did|should)\b(?! you)", re.IGNORECASE)
_WHAT_IS = re.compile(r"(?:what|who|where)( is| are| was| were|['’]s) (?:[\w'’-]+ ){0,4}[\w'’-]+\?", re.IGNORECASE)
_ABOUT_ONESELF = re.compile(r"(?:(?:Since|Lately|Every|These|When|Ever)\b.* )?(?:I|My)\b(?! need| want)")
_SECOND_CLAUSE = re.compile(r"[;:]|, (?:and|but|or)\b|\b(?:and|or) (?:how|what|why|where|can|do|is)\b")


def paraphrase(draft: Draft) -> Iterator[Edit]:
    if any(edit.operator == "paraphrase" for edit in draft.edits):
        return
    sentences = draft.sentences()
    for offset, sentence in sentences:
        sentence = sentence.rstrip()
        body = sentence.rstrip(".?!")
        for old, forms, moved in _recastings(sentence, alone=len(sentences) == 1, first=not offset):
            for form in forms:
                opening, _, ending = form.partition("…")
                # Only the two ends are changed, so a quotation between them does not stand in the way.
                changes = [
                    (offset, offset + max(len(old), 1), opening + ("" if old else inner_initial(sentence))),
                    (offset + len(body), offset + len(sentence), (moved[2] if moved else "") + ending),
                    *([(offset + moved[0], offset + moved[1], "")] if moved else []),
                ]
                yield from draft.edit("paraphrase", old.strip().lower(), opening.strip(), changes)


def _recastings(
    sentence: str, *, alone: bool, first: bool
) -> Iterator[tuple[str, tuple[str, ...], tuple[int, int, str] | None]]:
    """The opening to take away, the forms to put in, and a verb to move to the end, if any."""
    words = tagged(sentence)
    if len(words) < 3 or not (alone or sentence[-1] in ".?!"):
        return
    if words[0].lower not in ("i", "my") and _SECOND_CLAUSE.search(sentence):
        return
    for pattern, forms in _OPENINGS.items():
        if match := re.match(pattern, sentence, re.IGNORECASE):
            yield match[0], forms, None
            return
    if is_command(words[0]):
        yield "", _COMMAND, None
    elif sentence.endswith("?") and _QUESTION.match(sentence):
        simple = all(word.tag[:2] not in ("VV", "TO", "CJ", "AV") and word.tag != "PRP" for word in words[2:])
        if (match := _WHAT_IS.fullmatch(sentence)) and simple and words[-2].part in ("noun", "name"):
            yield "", _INDIRECT, (*match.span(1), match[1] if match[1][0] == " " else " is")
        elif words[1].lower == "happened":
            yield "", _INDIRECT, None
        else:
            yield "", _ANY_QUESTION if first else _LATER_QUESTION, None
    elif first and sentence.endswith(".") and _ABOUT_ONESELF.match(sentence):
        yield "", _STATEMENT, None
