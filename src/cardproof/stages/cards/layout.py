"""Turns pages of positioned lines into headings and blocks."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cardproof.core.records.documents import Block
from cardproof.stages.cards import cues, furniture
from cardproof.stages.cards.columns import in_reading_order
from cardproof.stages.cards.draft import Heading, Item, ListItem, table_block
from cardproof.stages.cards.grid import parse_table, table_extent
from cardproof.stages.cards.headings import Bookmark, find_headings
from cardproof.stages.cards.hyphens import Vocabulary
from cardproof.stages.cards.lines import Line, Style, style_of
from cardproof.stages.cards.paragraphs import Flow, Paragraph

_SAME_INDENT = 8.0  # Points. Numbers are set flush right, and layout text shifts between pages.


class Picture(NamedTuple):
    page: int
    y: float


def read_layout(
    pages: list[list[Line]], *, typeset: bool, bookmarks: Sequence[Bookmark] = (), pictures: Sequence[Picture] = ()
) -> list[Item]:
    style = style_of(pages, typeset=typeset)
    lines = [line for page in furniture.without_margins(pages, style) for line in in_reading_order(page)]
    lines, contents = furniture.without_contents(lines)
    lines, notes = furniture.split_footnotes(lines, style)
    words = Vocabulary(line.text for line in lines)
    flow = Flow(lines, style, words)
    headings = find_headings(lines, style, words, bookmarks, contents)
    asides = [(picture, Block(kind="figure", text="", page=picture.page)) for picture in pictures]
    for note in notes:
        block = Block(
            kind="footnote", text=words.join(line.text for line in note), page=note[0].page, line=note[0].number
        )
        asides.append((Picture(note[0].page or 0, float("inf")), block))
    waiting = deque(sorted(asides, key=lambda aside: aside[0]))
    builder = _Builder(flow, style)
    for part in _parts(lines, headings, style, words):
        place, item = part
        while waiting and waiting[0][0] < (place.page or 0, place.y):
            builder.add(waiting.popleft()[1])
        builder.add(item)
    for _, block in waiting:
        builder.add(block)
    return builder.items()


def _parts(
    lines: list[Line], headings: dict[int, tuple[Heading, int]], style: Style, words: Vocabulary
) -> list[tuple[Line, Heading | Block | Line]]:
    """Headings, tables and the remaining lines, each with its first line."""
    parts: list[tuple[Line, Heading | Block | Line]] = []
    start = 0
    for end in [*sorted(headings), len(lines)]:
        body, at, done = lines[start:end], 0, 0
        while at < len(body):
            if extent := table_extent(body, at, done, style):
                parts += [(line, line) for line in body[done : extent.start]]
                parts.append((body[extent.start], parse_table(body[extent.start : extent.stop], style, words)))
                at = done = extent.stop
            else:
                at += 1
        parts += [(line, line) for line in body[done:]]
        if end in headings:
            parts.append((lines[end], headings[end][0]))
            start = end + headings[end][1]
    return parts


class _Builder:
    def __init__(self, flow: Flow, style: Style) -> None:
        self._flow, self._style = flow, style
        self._parts: list[Heading | Block | Paragraph] = []
        self._open: Paragraph | None = None  # The last running text, which a float may have cut.

    def add(self, part: Heading | Block | Line) -> None:
        if isinstance(part, Line):
            self._add_line(part)
        elif isinstance(part, Heading) or not self._extends_table(part):
            self._parts.append(part)
            self._open = None if isinstance(part, Heading) else self._open

    def _add_line(self, line: Line) -> None:
        last = self._parts[-1] if self._parts else None
        if isinstance(last, Paragraph) and self._flow.continues(last, line):
            last.lines.append(line)
            return
        for cut in (last, self._open):
            if not isinstance(cut, Paragraph):
                continue
            broken = cut.lines[-1].gap_to(line) is None or (cut is not last and line.text[0].islower())
            if broken and self._flow.resumes(cut, line):
                cut.lines.append(line)
                if cut is not last:  # The floats that cut it now come before it.
                    at = next(at for at in range(len(self._parts) - 1, -1, -1) if self._parts[at] is cut)
                    self._parts.append(self._parts.pop(at))
                return
        paragraph = self._flow.start(line)
        if paragraph.kind == "caption" and cues.caption_of(line.text) == "figure":
            self._mark_figure(line)
        self._parts.append(paragraph)
        if paragraph.kind != "caption" and line.size > 0.92 * self._style.size:
            self._open = paragraph

    def _mark_figure(self, caption: Line) -> None:
        """Small print and scraps just above a figure's caption are the labels inside it."""
        for at in range(len(self._parts) - 1, -1, -1):
            part = self._parts[at]
            if isinstance(part, Block) and part.kind == "table" and part.page == caption.page and part.table:
                if (
                    not any(part.table.columns[1:])
                    or sum(map(bool, part.table.columns)) * 2 < len(part.table.columns) + 2
                ):
                    self._parts[at] = replace(part, kind="figure", table=None)
                    continue
            if not isinstance(part, Paragraph) or part.kind == "caption" or part.lines[0].page != caption.page:
                break
            small = part.lines[0].size < 0.92 * self._style.size
            if not small and (
                len(part.lines) > 1 or cues.ends_sentence(part.lines[0].text) or len(part.lines[0].words) > 6
            ):
                break
            part.kind = "figure"

    def _extends_table(self, block: Block) -> bool:
        """Joins the rest of a table to its start on the page before."""
        at = len(self._parts) - 1
        while at > 0 and isinstance(note := self._parts[at], Block) and note.kind == "footnote":
            at -= 1
        before = self._parts[at] if self._parts else None
        if not (isinstance(before, Block) and (start := before.table) and (rest := block.table)):
            return False
        next_page = (start.rows[-1].page or 0) + 1 == block.page
        if not (next_page and len(rest.columns) == len(start.columns) and rest.header in ("", start.header)):
            return False
        self._parts[at] = table_block(start.columns, start.rows + rest.rows, start.header)
        return True

    def items(self) -> list[Item]:
        items: list[Item] = []
        indents: list[float] = []
        for part in self._parts:
            item = self._flow.finish(part) if isinstance(part, Paragraph) else part
            if isinstance(item, ListItem):
                indents = [*(indent for indent in indents if indent < item.depth - _SAME_INDENT), item.depth]
                item = replace(item, depth=len(indents))
            items.append(item)
        return items
