"""Joins lines, deciding from the document's own words whether a hyphen at a line's end belongs to the word."""

import re
from collections import Counter
from collections.abc import Iterable

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_KEEPS_ITS_HYPHEN = {"self", "non", "well", "cross", "multi", "half", "third", "high", "low", "post", "anti", "semi"}
_ENDINGS = {
    "ing",
    "ed",
    "er",
    "ers",
    "ly",
    "ment",
    "ments",
    "ness",
    "less",
    "able",
    "ful",
    "ally",
    "ance",
    "age",
    "ity",
}


class Vocabulary:
    def __init__(self, lines: Iterable[str]) -> None:
        self._words: Counter[str] = Counter()
        broken = False
        breaks = []
        head = ""
        for line in lines:
            words = _WORD.findall(line.lower())
            if broken and words:
                breaks.append((head, words.pop(0)))
            broken = line.endswith("-") and line[-2:-1].isalpha() and bool(words)
            head = words.pop() if broken else ""
            self._words.update(words)
            self._words.update(part for word in words if "-" in word for part in word.split("-"))
        # Word processors break lines only at real hyphens; TeX breaks inside words.
        soft = sum(self._words[head + tail] > self._words[f"{head}-{tail}"] for head, tail in breaks)
        hard = sum(self._words[head + tail] < self._words[f"{head}-{tail}"] for head, tail in breaks)
        self._breaks_words = soft * 4 >= hard

    def joint(self, before: str, after: str) -> tuple[str, str]:
        """`before` as it should end, and what goes between it and `after`."""
        if not before or not after:
            return before, ""
        if before[-1] in "—–/" and before[-2:-1] != " ":
            return before, ""
        if before[-1] != "-" or not before[-2:-1].isalnum():
            return before, " "
        if re.match(r"(?:and|or) \w+-", after):  # "pre- and post-training"
            return before, " "
        heads, tail = _WORD.findall(before[-60:].lower()), _WORD.match(after.lower())
        if heads and tail and before[-2].isalpha() and self._is_soft(heads[-1].rpartition("-")[2], tail[0], after):
            return before[:-1], ""
        return before, ""

    def join(self, lines: Iterable[str]) -> str:
        pieces = [""]
        for line in filter(None, lines):
            pieces[-1:] = [*self.joint(pieces[-1], line), line]
        return "".join(pieces)

    def _is_soft(self, head: str, tail: str, after: str) -> bool:
        tail = tail.partition("-")[0]
        whole, hyphened = self._words[head + tail], self._words[f"{head}-{tail}"]
        if whole or hyphened:
            return whole > hyphened
        if after[0].isupper() or head in _KEEPS_ITS_HYPHEN or not self._breaks_words:
            return False
        return tail in _ENDINGS or not (len(head) > 2 and self._words[head] and self._words[tail])
