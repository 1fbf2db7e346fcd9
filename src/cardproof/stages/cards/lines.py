"""Positioned text: what PDF and plain text have in common."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from cardproof.stages.cards import cues


class Word(NamedTuple):
    text: str
    left: float
    right: float
    order: int  # Its place in the file, which is the order in which other tools quote it.
    bold: bool = False
    mark: str = ""  # The footnote's mark that followed it.


class Chunk:
    """Words with no wide gap between them: a line of prose, or a line of one cell."""

    __slots__ = ("left", "right", "text", "words")

    def __init__(self, words: tuple[Word, ...]) -> None:
        self.words = words
        self.text = " ".join(word.text for word in words)
        self.left, self.right = words[0].left, words[-1].right


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    chunks: tuple[Chunk, ...]  # From left to right; never empty.
    text: str
    y: float  # The baseline, measured down the page.
    size: float
    page: int | None
    number: int | None = None  # In a text file.
    column: int = 0  # Goes up at each jump in the reading order within a page.
    mono: bool = False
    raised_start: bool = False  # It opened with a footnote's mark, now removed.
    underline: str = ""  # The character of a rule typed below it.

    @property
    def left(self) -> float:
        return self.chunks[0].left

    @property
    def right(self) -> float:
        return self.chunks[-1].right

    @property
    def words(self) -> list[Word]:
        return [word for chunk in self.chunks for word in chunk.words]

    @property
    def bold(self) -> bool:
        return all(word.bold for chunk in self.chunks for word in chunk.words)

    @property
    def cells(self) -> tuple[Chunk, ...]:
        """Its chunks, without a list marker set apart from its item."""
        first = self.chunks[0].text + " "
        return self.chunks[1:] if len(self.chunks) > 1 and cues.list_marker(first) == first else self.chunks

    def gap_to(self, below: "Line") -> float | None:
        """The distance between baselines in ems; None across a page or column break."""
        if (self.page, self.column) != (below.page, below.column):
            return None
        return (below.y - self.y) / max(self.size, below.size)


@dataclass(frozen=True, slots=True, kw_only=True)
class Style:
    """How the document sets its body text."""

    size: float
    leading: float  # In ems.
    typeset: bool  # False for plain text, where fonts say nothing.

    def adjoins(self, above: Line, below: Line) -> bool:
        """No more space between them than inside a paragraph."""
        gap = above.gap_to(below)
        return gap is not None and gap <= self.leading * 1.2


def text_of(chunks: Iterable[Chunk]) -> str:
    return " ".join(chunk.text for chunk in chunks)


def style_of(pages: list[list[Line]], *, typeset: bool) -> Style:
    if not typeset:
        return Style(size=TYPED_SIZE, leading=TYPED_LEADING, typeset=False)
    sizes: Counter[float] = Counter()
    for page in pages:
        for line in page:
            sizes[line.size] += len(line.text) if len(line.chunks) == 1 else 1
    size = max(sizes, key=sizes.__getitem__, default=TYPED_SIZE)
    # Only a sentence that runs on shows the spacing inside a paragraph.
    gaps = Counter(
        round(gap, 1)
        for page in pages
        for above, below in pairwise(page)
        if above.size == below.size == size and below.text[0].islower() and 0.8 < (gap := above.gap_to(below) or 0) < 3
    )
    return Style(size=size, leading=max(gaps, key=gaps.__getitem__, default=TYPED_LEADING), typeset=True)


# Plain text is laid out as if in a typewriter's font.
TYPED_SIZE = 10.0
TYPED_WIDTH = 5.0
TYPED_LEADING = 1.2
