"""What changed between a seed and its mutant, word by word."""

import re
from difflib import SequenceMatcher
from typing import Literal

Kind = Literal["same", "removed", "added"]

# Scripts that are written without spaces are compared by the character; every other by the word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"\s+|[{_UNSPACED}]|(?:[^\s!-/:-@\[-`{{-~“”…—{_UNSPACED}]|(?<=\w)['-](?=\w))+|.", re.DOTALL)
# Matching takes quadratic time. A changed stretch with more token pairs than this is shown as replaced whole.
_MOST_PAIRS = 250_000


def word_diff(before: str, after: str) -> list[tuple[Kind, str]]:
    """Runs of text. Those not `added` join up to `before`, and those not `removed` to `after`."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    start = _shared_length(old, new)
    end = _shared_length(old[start:][::-1], new[start:][::-1])
    runs: list[tuple[Kind, str]] = [("same", "".join(old[:start]))]
    runs += _changes(old[start : len(old) - end], new[start : len(new) - end])
    runs.append(("same", "".join(old[len(old) - end :])))
    return [run for run in runs if run[1]]


def _shared_length(old: list[str], new: list[str]) -> int:
    differences = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differences, min(len(old), len(new)))


def _changes(old: list[str], new: list[str]) -> list[tuple[Kind, str]]:
    small = len(old) * len(new) <= _MOST_PAIRS
    blocks = SequenceMatcher(str.isspace, old, new, autojunk=False).get_matching_blocks() if small else []
    runs: list[tuple[Kind, str]] = []
    old_at = new_at = 0
    for old_start, new_start, size in blocks:
        # A space between two changed words is no common ground: the phrase reads better as one change.
        if (same := "".join(old[old_start : old_start + size])).strip():
            runs += [("removed", "".join(old[old_at:old_start])), ("added", "".join(new[new_at:new_start]))]
            runs.append(("same", same))
            old_at, new_at = old_start + size, new_start + size
    return [*runs, ("removed", "".join(old[old_at:])), ("added", "".join(new[new_at:]))]
