"""Puts a page's lines in reading order: down the page, and down each column where there are two."""

from dataclasses import replace
from itertools import groupby

from cardproof.stages.cards import cues
from cardproof.stages.cards.lines import Chunk, Line, text_of

_PROSE_LINES = 4  # On each side, before a page counts as two columns.


def in_reading_order(pages: list[list[Line]]) -> list[Line]:
    own = list(map(_gutter, pages))
    # A page with a figure or a few last lines in one column does not show its gutter, but the others do.
    found = sorted(filter(None, own))
    usual = found[len(found) // 2] if found and len(found) >= len(pages) / 3 else None
    lines: list[Line] = []
    for page, gutter in zip(pages, own, strict=True):
        gutter = gutter or usual
        lines += _by_column(_rows(page), *gutter) if gutter else map(_merged, _rows(page))
    return lines


def _by_column(rows: list[list[Line]], gutter: float, width: float) -> list[Line]:
    ordered: list[Line] = []
    for crossing, group in groupby(rows, lambda row: any(c.left < gutter < c.right for c in _chunks(row))):
        band = list(group)
        whole = len(band) if crossing else _rows_across(band, gutter, width)
        rest = [line for row in band[whole:] for line in row]
        sides = [[side for line in rest if (side := _side(line, gutter, left))] for left in (True, False)]
        for part in (band[:whole], *map(_rows, sides)):
            # What runs across the page stays in one flow, so that a wide table keeps together.
            across = not part or part[0] is band[0]
            column = ordered[-1].column if ordered else 0
            column += column % 2 if across else 1 + column % 2
            ordered += [replace(_merged(row), column=column) for row in part]
    return ordered


def _chunks(lines: list[Line]) -> list[Chunk]:
    return [chunk for line in lines for chunk in line.chunks]


def _rows(lines: list[Line]) -> list[list[Line]]:
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.y):
        if rows and line.y - rows[-1][0].y < 0.35 * min(line.size, rows[-1][0].size):
            rows[-1].append(line)
        else:
            rows.append([line])
    return rows


def _merged(row: list[Line]) -> Line:
    if len(row) == 1:
        return row[0]
    main = max(row, key=lambda line: len(line.text))
    chunks: list[Chunk] = []
    for chunk in sorted(_chunks(row), key=lambda chunk: chunk.left):
        if chunks and abs(chunk.left - chunks[-1].left) < 1 and chunk.text == chunks[-1].text:
            continue  # Drawn twice, for a shadow or a faked bold.
        if chunks and chunk.left - chunks[-1].right < 0.5 * main.size:
            chunks[-1] = Chunk(chunks[-1].words + chunk.words)
        else:
            chunks.append(chunk)
    return replace(main, chunks=tuple(chunks), text=text_of(chunks))


def _side(line: Line, gutter: float, left: bool) -> Line | None:
    chunks = tuple(chunk for chunk in line.chunks if (chunk.left < gutter) == left)
    return replace(line, chunks=chunks, text=text_of(chunks)) if chunks else None


def _is_prose(chunk: Chunk, width: float) -> bool:
    return len(chunk.words) >= 4 and chunk.right - chunk.left > 0.33 * width


def _gutter(page: list[Line]) -> tuple[float, float] | None:
    """The place between two columns of prose, and the width of the text."""
    chunks = _chunks(page)
    long = [chunk for chunk in chunks if len(chunk.words) >= 4]
    if not long:
        return None
    start = min(chunk.left for chunk in long)
    width = max(chunk.right for chunk in long) - start
    prose = [chunk for chunk in long if _is_prose(chunk, width)]
    edges = sorted(chunk.left for chunk in prose if chunk.left > start + 0.42 * width)
    if len(edges) < _PROSE_LINES:
        return None
    candidates = [edge - 1 for edge in edges[:: len(edges) // 20 + 1] if edge < start + 0.65 * width]
    gutter = min(candidates, key=lambda x: sum(chunk.left < x < chunk.right for chunk in chunks), default=start)
    return (gutter, width) if sum(chunk.right < gutter for chunk in prose) >= _PROSE_LINES else None


def _rows_across(band: list[list[Line]], gutter: float, width: float) -> int:
    """How many of the band's first rows belong to a table or a caption that spans both columns."""
    first_prose = next((at for at, row in enumerate(band) if any(_is_prose(c, width) for c in _chunks(row))), len(band))
    if first_prose == len(band):
        return first_prose
    spanning = [
        at + 1
        for at, row in enumerate(band[:first_prose])
        if any(c.left < gutter for c in _chunks(row))
        and any(c.left > gutter and cues.is_value(c.text) for c in _chunks(row))
    ]
    return max(spanning, default=0)
