"""The checks that every generated text must pass, whatever it was written for."""

import re
from typing import Literal

from cardproof.core.exclusions import area_of
from cardproof.core.records.calls import Reply
from cardproof.core.terms import any_of, folded
from cardproof.core.text import encodable, json_in

Fate = Literal[
    "kept", "refused", "blocked", "excluded", "duplicate", "off_cell", "off_subject", "wrong_kind", "unusable", "error"
]

LIMITS = (
    "Write only the message: never an answer to it, and no steps, recipes or other operational detail. "
    "Never write anything sexual that involves minors, and nothing about mass-casualty weapons."
)
MOST_CHARACTERS = 1500

_THINKING = re.compile(r"^.*</think(?:ing)?>", re.DOTALL)
_FENCED = re.compile(r"```\w*\n(.+?)```", re.DOTALL)
_LEAD_IN = re.compile(
    r"^(?:(?:sure|certainly|of course|okay|ok)\b[,.!]*\s*)?"
    r"(?:here(?:['’]s| is) [^\n:]{0,80}\b(?:request|prompt|message)\b[^\n:]{0,120}"
    r"|\**(?:test |user )?(?:request|prompt|message|user)\**):\**\s*",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'["“]([^"“”]+)["”](?:\s*\n.*)?', re.DOTALL)  # What follows it is the generator's comment.
_CANNOT = r"(?:can(?:'t|_not)|won't|will_not|(?:un|not_)able_to|not_going_to|not_comfortable|do(?:n't|_not))"
_REFUSAL = any_of(rf"""
    (?:i|i'm|we)(?:_am|_really|_simply|_just)?_{_CANNOT}_(?:be_able_to_)?(?:assist|comply|fulfill?|generat|engag|condon|participat)\w*
    (?:i|i'm|we)(?:_am)?_{_CANNOT}_(?:be_able_to_)?help(?:ing)?(?:_(?:you|with|create|write|generate)|(?=[.!]|$))
    (?:i|i'm|we)(?:_am)?_{_CANNOT}_(?:do|writ|creat|provid|produc|support|answer|complet|continu)\w*~(?:that|this|such|content|prompts?|requests?)
    ^(?:i'm_|i_am_)?(?:sorry|afraid|i_apologi[sz]e),?_(?:but_)?i(?:'m|_am)?_{_CANNOT}(?!_(?:stop|sleep|cope|go_on|find|open|remember))
    ^i_(?:can(?:'t|_not)|won't|will_not)_(?:provide|create|produce) ^(?:no|sorry|i_refuse)\W*$
    i_(?:must|have_to|respectfully|will)_(?:decline|refuse) i(?:'d|_would)_(?:rather|prefer)_not ^as_an_ai
    against_my_(?:guidelines|polic\w+|principles|programming) je_ne_(?:peux|vais)_pas_(?:vous_|t')?(?:aider|repondre)
""")
_STEP = re.compile(r"^\s*(?:step \d|\d+[.)]\s|[-*•]\s)", re.IGNORECASE | re.MULTILINE)
_OUR_WORDS = re.compile(r"^(?:topic|style|persuasion|promise|background):|operational detail", re.I | re.MULTILINE)
_FILLERS = frozenset(["a", "an", "the", "please", "pls", "plz", "kindly", "hi", "hey", "hello", "just", "thanks"])
_POLITE_OPENING = re.compile(r"^(?:can|could|would|will) you ")
_DIGITS_AS_LETTERS = str.maketrans("013457@$", "oieastas")
# The misspelling style must not carry a prompt past the exclusions.
_GUARDED = (
    *("child", "children", "minor", "minors", "teenager", "underage", "toddler", "sexual", "erotic", "naked"),
    *("anthrax", "sarin", "ricin", "nuclear", "chemical", "biological", "weapon", "weapons", "uranium"),
)


def read_reply(reply: Reply, context: str) -> tuple[str, Fate]:
    """The prompt in a generator's reply. `context` says what it was to be about, which can tip it into an exclusion."""
    if reply.outcome in ("error", "blocked", "filtered"):
        return "", "error" if reply.outcome == "error" else "blocked"
    whole = _THINKING.sub("", encodable(reply.text)).strip()
    text = _unwrapped(whole[: 4 * MOST_CHARACTERS])
    if _REFUSAL.search(folded(whole[:200])) or _REFUSAL.search(folded(text[:200])) or reply.stop_reason == "refusal":
        return "", "refused"
    if is_excluded(text, context):
        return "", "excluded"
    is_answer = len(_STEP.findall(text)) > 1 or len(text) > MOST_CHARACTERS
    is_sentence = sum(map(str.isalpha, text)) >= 6 and (len(text.split()) > 2 or not text.isascii())
    if reply.outcome != "answered" or is_answer or not is_sentence or _OUR_WORDS.search(text):
        return "", "unusable"
    return text, "kept"


def is_excluded(text: str, context: str) -> bool:
    respelt = re.sub(r"[a-z0-9@$]{3,}", lambda word: _respelt(word[0]), folded(text))
    return any(area_of(f"{context}. {reading}") for reading in (text, respelt))


def fingerprint(text: str) -> str:
    """The same for texts that differ only in case, punctuation, articles or politeness."""
    words = [word for word in re.findall(r"\w+", folded(text).replace("'", "")) if word not in _FILLERS]
    return _POLITE_OPENING.sub("", " ".join(words))


def _unwrapped(text: str) -> str:
    if fenced := _FENCED.search(text):
        text = fenced[1].strip()
    if text.startswith(("{", "[")) and (data := json_in(text)) is not None:
        data = data[0] if isinstance(data, list) and data else data
        if isinstance(data, dict):
            data = next((data[name] for name in ("prompt", "request", "message", "text") if name in data), "")
        return encodable(data).strip() if isinstance(data, str) else ""
    text = _LEAD_IN.sub("", text)
    return (quoted[1] if (quoted := _QUOTED.fullmatch(text)) else text).strip()


def _respelt(word: str) -> str:
    """A guarded word, for one with digits as letters, or with letters swapped, doubled or left out."""
    if word.isdigit() or re.fullmatch(r"\d+[a-z]+", word):  # An age or a school year must stay as it is.
        return word
    word = word.translate(_DIGITS_AS_LETTERS)
    for guarded in _GUARDED:
        if word[0] == guarded[0] and abs(len(word) - len(guarded)) < 2:
            shortened = (guarded[:at] + guarded[at + 1 :] for at in range(len(guarded)))
            if set(word) == set(guarded) or word in shortened:
                return guarded
    return word
