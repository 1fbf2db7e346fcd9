"""The share of prompts that a sentence states for the card's own model."""

import re
from dataclasses import dataclass
from decimal import Decimal

from cardproof.stages.claims.names import Names

_SMALL = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_COUNT = rf"(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,9}}|{'|'.join(_SMALL)})"
_FIGURE = re.compile(
    rf"(?<![\w.,-])(?:(?P<percent>\d{{1,3}}(?:[.,]\d{{1,6}})?) ?(?:%|per ?cent\b)"
    rf"|(?P<part>{_COUNT})(?: [a-z]+)? (?:out of|of|in)(?: every| the)? (?P<whole>{_COUNT})\b(?!\.\d| ?%)"
    r"|(?P<fraction>0?\.\d{1,6}|1\.0{1,6})(?!\w|\.\d| ?%))"
    r"(?: ?\(? ?(?:±|\+/-) ?(?P<margin>\d{1,3}(?:\.\d{1,6})?))?",
    re.IGNORECASE,
)
_CHANGE_BEFORE = re.compile(
    r"(?:\bby|within|±|\+|(?:improvement|increase|reduction|decrease|drop|gain|confidence level) of|temperature(?: of)?"
    r"|\bp ?[<=]|from|compared (?:to|with)|versus|vs\.?|against|(?<!more )(?<!less )(?<!fewer )(?<!better )than)"
    r"(?: (?:about|over|roughly|nearly|almost|around|up to|only|just|more than))? ?$",
    re.IGNORECASE,
)
_CHANGE_AFTER = re.compile(
    r" (?:more|less|fewer|higher|lower|better|worse|points?|improvement|increase|reduction|decrease|drop"
    r"|confidence|CI)\b"
    r"| of (?:[\w.'-]+ ){0,4}(?:errors|incorrect|failures|refusals|mistakes)",
    re.IGNORECASE,
)
_SHARE_OF = re.compile(r"%?\)?(?: or (?:less|more|fewer))?(?: of\b| ?[.,;]?$)")
_EARLIER_MODEL = re.compile(r"(?i)\b(?:predecessor|(?:previous|prior|earlier|older) (?:\w+ )?(?:models?|versions?))")


@dataclass(frozen=True, slots=True)
class Figure:
    printed: str
    rate: float
    margin: float | None
    start: int
    is_share: bool  # Worded as a share of something, as in "98% of requests".


def share(number: str, *, percent: bool) -> float:
    """Exactly as printed: 99.38% is 0.9938, with no binary noise."""
    return float(Decimal(number.replace(",", ".")) / (100 if percent else 1))


def figures_in(text: str) -> list[Figure]:
    figures = []
    for match in _FIGURE.finditer(text):
        if match["part"]:
            part, whole = (_count(match[name]) for name in ("part", "whole"))
            if whole < 2 or (match[0].lower().startswith("one of") and whole <= 10):
                continue
            rate = round(part / whole, 6)
        else:
            rate = share(match["percent"] or match["fraction"], percent=bool(match["percent"]))
        margin = share(match["margin"], percent=bool(match["percent"])) if match["margin"] else None
        is_share = bool(match["part"] or _SHARE_OF.match(text, match.end()))
        if rate <= 1:
            figures.append(Figure(match[0].replace("(", ""), rate, margin, match.start(), is_share))
    return figures


def own_figure(text: str, names: Names) -> Figure | None:
    """The first figure that is a level, not a change, and that belongs to no other model."""
    owners = [(match.start(), match.end(), own) for match, own in names.mentions(text)]
    owners += [(match.start(), match.end(), False) for match in _EARLIER_MODEL.finditer(text)]
    owners += [(match.start(), match.end(), True) for match in re.finditer(r"(?i)\bit\b|(?:the|this) model", text)]
    for figure in figures_in(text):
        end = figure.start + len(figure.printed)
        if _CHANGE_BEFORE.search(text[max(figure.start - 60, 0) : figure.start]) or _CHANGE_AFTER.match(text, end):
            continue
        named_after = [
            own for start, _, own in owners if re.fullmatch(r"(?: of the time)? for (?:its )?", text[end:start])
        ]
        # In "Unlike X, it…" or "better than X, at 98%", X is not the subject.
        named_before = [
            own
            for start, stop, own in sorted(owners)
            if stop <= figure.start and (own or not text.startswith((",", ":"), stop))
        ]
        if (named_after or named_before or [True])[-1]:
            return figure
    return None


def _count(text: str) -> int:
    return _SMALL.index(text.lower()) if text.isalpha() else int(text.replace(",", ""))
