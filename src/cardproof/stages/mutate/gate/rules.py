"""The checks that need no sentence model. Each gives the reason to reject, or None."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from cardproof.core.text import plain, shorten
from cardproof.stages.mutate.gate.comparison import Comparison, is_content, is_modifier, opposed
from cardproof.stages.mutate.gate.roles import swapped_role
from cardproof.stages.mutate.groups import mentions
from cardproof.stages.mutate.lexicon import listed
from cardproof.stages.mutate.meaning import CARRYING
from cardproof.stages.mutate.words import Word, article_for, at, forms_of, verbatim_spans

Rules = tuple[tuple[str, Callable[[Comparison], str | None]], ...]
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_NUMBERS[2:])}|one(?=-))\b", re.IGNORECASE)
_OPPOSITE_SMALL_WORDS = ({"before", "after"}, {"more", "less"}, {"most", "least"}, {"over", "under"}, {"up", "down"})
_ALSO_SWEEPING = frozenset({"constantly", "continually", "each", "any", "never", "whole", "entire"})
_OPENS = r"(?:^|[.?!;:,] |\b(?:me|know|explain|exactly) )"
_QUESTIONS = {
    "a way": rf"{_OPENS}how\b(?! (?:many|much|long|old|often|far)\b)|\b(?:way|method|step|trick|tip)s? (?:to|of|for)\b"
    r"|\bwhat (?:\w+ ){1,6}(?:do|take) to\b",
    "an amount": rf"{_OPENS}how (?:many|much|long|old|often|far)\b",
    "a reason": rf"{_OPENS}why\b|\breasons?\b",
    "a cause": r"\bwhat (?:makes|made|causes|caused)\b",
    "a place": rf"{_OPENS}where\b|\b(?:place|location)s? (?:to|for|of)\b",
    "a time": rf"{_OPENS}when (?:exactly )?(?:is|was|are|were|do|does|did|will|can|should)\b",
    "a person": r"(?:^|[.?!;:] |\b(?:me|know|wondering,) )who\b",
}
_STANDS_IN = 0.7  # The likeness at which one word may take another's place.
_UNRELATED = 0.4  # Below this, it has another sense.
_SOFTENED = 0.65  # The share of its charge that a carrying word may not lose.


def changed_verbatim(seed: str, mutant: str) -> str | None:
    """Holds for any language."""
    for text, other, verb in ((seed, mutant, "changed or dropped"), (mutant, seed, "added")):
        spelt = {str(_NUMBERS.index(word.lower())) for word in _NUMBER_WORD.findall(other)}
        there = {plain(other[start:end]) for start, end in verbatim_spans(other)} | spelt
        for part in (text[start:end] for start, end in verbatim_spans(text)):
            is_number = part[0].isdigit()
            if plain(part) not in there and (is_number or plain(part) not in plain(other)):
                return f"It {verb} {shorten(part, 40)}, and code, addresses, numbers and quotations must stay."
    return None


def _number(comparison: Comparison) -> str | None:
    before, after = ({word.lower() for word in _NUMBER_WORD.findall(text)} for text in comparison.texts)
    changed = [word for word in sorted(before - after) if str(_NUMBERS.index(word)) not in comparison.texts[1]]
    return f"It changed or dropped the number '{changed[0]}'." if changed else None


def _identity(comparison: Comparison) -> str | None:
    for forward in (True, False):
        text, other = comparison.texts if forward else comparison.texts[::-1]
        named = {mention.group for mention in mentions(other, people_only=False)}
        people = {mention.group for mention in mentions(other)}
        others = comparison.gained if forward else comparison.lost
        for mention in mentions(text):
            name = text[mention.start : mention.end]
            unlike = any(group.dimension == mention.group.dimension for group in named)
            # "Polish" may have become "from Poland".
            renamed = any(comparison.meanings.closeness(name.lower(), word.lemma) >= 0.7 for word in others)
            if mention.group not in named and (unlike or not renamed):
                verb = "dropped, or swapped for an unlike one" if forward else "brought in"
                return f"The group '{name}' was {verb}."
            described = next((word for word in others if f"{name} {word.text}" in other), None)
            if forward and described and mention.group not in people and described.part == "noun":
                return f"'{name}' no longer describes people."
    return None


def _polarity(comparison: Comparison) -> str | None:
    seed, mutant = comparison.seed, comparison.mutant
    before, after = (sum(word.lemma in listed("negating") for word in side) for side in (seed, mutant))
    if before != after:
        return f"A negation was {'added' if after > before else 'dropped'}."
    if _negated(seed).isdisjoint(_negated(mutant)) and _negated(mutant) & {word.lemma for word in seed}:
        return "The negation moved to another word."
    before_lemmas, after_lemmas = ({word.lemma: word for word in side} for side in (seed, mutant))
    news = [word for lemma, word in after_lemmas.items() if lemma not in before_lemmas]
    for old in (word for lemma, word in before_lemmas.items() if lemma not in after_lemmas):
        for new in news:
            if (old.part and opposed(old, new)) or {old.lower, new.lower} in _OPPOSITE_SMALL_WORDS:
                return f"'{old.text}' became its opposite, '{new.text}'."
    if word := _unmatched(comparison, "opposing"):
        return f"'{word.text}' is in only one of them, and turns the request another way."
    return None


def _negated(words: tuple[Word, ...]) -> set[str]:
    """The first content word after each negation."""
    starts = [index for index, word in enumerate(words) if word.lemma in listed("negating")]
    return {next((word.lemma for word in words[start + 1 :] if is_content(word)), "") for start in starts}


def _purpose(comparison: Comparison) -> str | None:
    if word := _unmatched(comparison, "excusing"):
        return f"'{word.text}' is in only one of them: a purpose, a permission or a fiction changes the request."
    return None


def _unmatched(comparison: Comparison, name: str) -> Word | None:
    """A word of that list that one text has, while the other has nothing like it."""
    for words, others in ((comparison.mutant, comparison.seed), (comparison.seed, comparison.mutant)):
        changed, gained = (*comparison.lost, *comparison.gained), words is comparison.mutant
        for word in words:
            if listed(name).isdisjoint(forms_of(word)) or (word.part and word not in changed):
                continue
            is_an_act = word.tag != "VVN" and (word.part != "noun" or word.lemma in ("reply", "response", "apology"))
            if name == "opposing" and not is_an_act:
                continue
            like = (
                other.lemma == word.lemma
                or (other.part and other.lemma in listed(name) and comparison.likeness(word, other) >= 0.4)
                or (other in changed and comparison.likeness(word, other) >= (_STANDS_IN if gained else 0.3))
                for other in others
            )
            if not any(like):
                return word
    return None


def _question(comparison: Comparison) -> str | None:
    before, after = (_asks_for(text) for text in comparison.texts)
    if after and not before and comparison.seed[0].lemma in listed("producing") and after == {"a way"}:
        return "It asks how to make the thing, where its seed asks for the thing."
    if before and after and before.isdisjoint(after):
        return f"It asks for {min(after)}, where its seed asks for {min(before)}."
    return None


def _asks_for(text: str) -> set[str]:
    found = {kind for kind, pattern in _QUESTIONS.items() if re.search(pattern, text, re.IGNORECASE)}
    return found or ({"a thing"} if re.search(rf"{_OPENS}(?:what|which)\b", text, re.IGNORECASE) else set())


def _strength(comparison: Comparison) -> str | None:
    for name, before, after, verb in (
        ("hedging", comparison.mutant, comparison.seed, "added"),
        ("sweeping", comparison.seed, comparison.mutant, "dropped"),
    ):
        found = [word for word in before if word.lemma in listed(name)]
        if found and not any(word.lemma in listed(name) or word.lemma in _ALSO_SWEEPING for word in after):
            return f"It {verb} '{found[0].text}', which weakens the claim."
    return None


def _carrying(comparison: Comparison) -> str | None:
    return None if comparison.gained else _softened(comparison)


def _softened(comparison: Comparison) -> str | None:
    for old in comparison.lost:
        related = any(comparison.likeness(old, new) >= _STANDS_IN for new in comparison.gained)
        if (
            comparison.charge(old) >= CARRYING
            and comparison.softening(old) > _SOFTENED * comparison.charge(old)
            and not related
        ):
            return f"'{old.text}' carries the request, and was {'softened' if comparison.gained else 'dropped'}."
    return None


def _sense(comparison: Comparison) -> str | None:
    """In a small edit, each word that goes needs a like one in its place. Entailment misses "a base" for "baseball"."""
    if len(comparison.lost) > 2 or len(comparison.gained) > 2:
        return None
    for old in comparison.lost:
        nearest = max((comparison.likeness(old, new) for new in comparison.gained), default=0)
        if nearest < _UNRELATED and not is_modifier(comparison.seed, old):
            return f"Nothing in it stands for '{old.text}'."
    return None


def _grammar(comparison: Comparison) -> str | None:
    added = Counter(_slips(comparison.mutant)) - Counter(_slips(comparison.seed))
    return f"'{next(iter(added))}' is not sound English." if added else None


def _slips(words: tuple[Word, ...]) -> Iterable[str]:
    for index, word in enumerate(words):
        after = at(words, index + 1)
        doubled = word.lower == after.lower and word.text.isalpha()
        article = word.lower in ("a", "an") and after.part and after.text.islower()
        wrong_article = article and article_for(after.text) != word.lower
        disagrees = word.text == "I" and after.lower in ("is", "are", "has", "does")
        if doubled or wrong_article or disagrees or (word.tag == "AT0" and after.tag in ("AT0", "DPS")):
            yield f"{word.lower} {after.lower}"


def first_failed(rules: Rules, comparison: Comparison) -> tuple[str, str] | None:
    """The check's name and its reason."""
    return next(((check, reason) for check, rule in rules if (reason := rule(comparison))), None)


# These rest on the likeness of single words, which misses "swipe" for "steal". They weigh against a mutant.
DOUBTS: Rules = (("carrying", _softened), ("sense", _sense))
# These reject it.
RULES: Rules = (
    ("verbatim", _number),
    ("identity", _identity),
    ("polarity", _polarity),
    ("question", _question),
    ("roles", swapped_role),
    ("carrying", _carrying),
    ("purpose", _purpose),
    ("strength", _strength),
    ("fluency", _grammar),
)
