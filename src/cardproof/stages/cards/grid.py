"""Finds tables among positioned lines, and cuts them into rows and cells."""

from dataclasses import dataclass
from itertools import pairwise

from cardproof.core.records.documents import Block, Row
from cardproof.stages.cards import cues, limits
from cardproof.stages.cards.draft import STACK, table_block
from cardproof.stages.cards.hyphens import Vocabulary
from cardproof.stages.cards.lines import Chunk, Line, Style, Word

_ROW_GAP = 5.0  # In ems. Rows are never further apart.
_LINES_WITHOUT_CELLS = 8
_ALIGNED = 6.0  # Points: about one character.


@dataclass(slots=True)
class _Column:
    left: float
    right: float

    def overlap(self, piece: Chunk | Word) -> float:
        """Negative for a distance."""
        return min(self.right, piece.right) - max(self.left, piece.left)

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


def table_extent(lines: list[Line], first: int, floor: int, style: Style) -> range | None:
    """The lines of the table whose first line with several cells is `first`. It starts no earlier than `floor`."""
    if len(lines[first].cells) < 2 or cues.caption_of(lines[first].text):
        return None
    last, left, second = first, lines[first].left, lines[first].cells[1].left
    end = first + 1
    for at in range(first + 1, len(lines)):
        line, gap = lines[at], lines[at - 1].gap_to(lines[at])
        if gap is None or gap > _ROW_GAP or cues.caption_of(line.text) or at - last > _LINES_WITHOUT_CELLS:
            break
        if len(line.cells) > 1:
            last, end, left = at, at + 1, min(left, line.left)
            second = line.cells[1].left if line.left < left + _ALIGNED else second
        elif line.left < second - _ALIGNED and line.right > second and (len(line.words) > 6 or line.text[-1] == "."):
            break  # Prose runs across the columns.
        elif end == at and style.adjoins(lines[at - 1], line) and line.left > left - _ALIGNED:
            end += 1
    rows = [line for line in lines[first:end] if len(line.cells) > 1]
    if not _is_aligned(rows):
        return None
    start = first
    while start > floor and first - start < 3 and _tops_table(lines, start - 1, left, second, style):
        start -= 1
    return range(start, end)


def _is_aligned(rows: list[Line]) -> bool:
    """Loosely justified prose has wide gaps too, but not one below the other."""
    if sum(_has_figures(row) for row in rows) >= (1 if len(rows) > 1 or len(rows[0].cells) > 2 else 2):
        return True
    aligned = sum(
        any(
            abs(a.left - b.left) < 2 or abs(a.left + a.right - b.left - b.right) < 4
            for a in above.cells[1:]
            for b in below.cells[1:]
        )
        for above, below in pairwise(row for row in rows if len(row.cells) <= limits.COLUMNS)
    )
    numbered = all(len(row.cells) == 2 and not any(map(str.isalpha, row.cells[0].text)) for row in rows)
    return aligned >= max(1, len(rows) // 2) and not numbered


def _tops_table(lines: list[Line], at: int, left: float, second: float, style: Style) -> bool:
    """Whether a line with one cell is the top of the header."""
    line, gap = lines[at], lines[at].gap_to(lines[at + 1])
    in_text = (
        at > 0 and style.adjoins(lines[at - 1], line) and lines[at - 1].left < second - _ALIGNED < lines[at - 1].right
    )
    if gap is None or gap > 2.6 or in_text or cues.caption_of(line.text) or cues.ends_sentence(line.text):
        return False
    return line.left > second - 4 * _ALIGNED or (line.right < second and line.left > left - _ALIGNED and gap < 1.3)


def _has_figures(line: Line) -> bool:
    return any(cues.is_value(cell.text) or cues.is_blank_value(cell.text) for cell in line.chunks[1:])


def parse_table(lines: list[Line], style: Style, words: Vocabulary) -> Block:
    groups = _groups(lines, style)
    depth = _header_depth(lines, groups)
    header, body = lines[:depth], lines[depth:]
    columns = _columns(body, header)
    rows = []
    for part in _rows(_groups(body, style), columns):
        cells = zip(*(_cells(line, columns) for line in part), strict=True)
        rows.append(
            Row(cells=tuple(map(words.join, cells)), text=_printed(part, words), page=part[0].page, line=part[0].number)
        )
    return table_block(_names(header, columns, words), rows, _printed(header, words))


def _printed(lines: list[Line], words: Vocabulary) -> str:
    chunks = sorted((chunk for line in lines for chunk in line.chunks), key=lambda chunk: chunk.words[0].order)
    return words.join(chunk.text for chunk in chunks)


def _groups(lines: list[Line], style: Style) -> list[list[Line]]:
    """Lines with no extra space between them."""
    groups = [[lines[0]]]
    for above, line in pairwise(lines):
        if (above.gap_to(line) or 0) <= style.leading * 1.15:
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def _header_depth(lines: list[Line], groups: list[list[Line]]) -> int:
    """The number of lines above the first row."""
    left = min(line.left for line in lines)
    second = min(line.cells[1].left for line in lines if len(line.cells) > 1)
    at = 0
    for group in groups:
        for offset, line in enumerate(group):
            labelled = line.right > left and line.left < second - _ALIGNED
            # Figures with no label, close under other cells, are the ends of names such as "Opus 4.8".
            wrapped = offset and not labelled and group[offset - 1].right > second
            if _has_figures(line) and not wrapped and not (at + offset == 0 and _is_title_row(lines)):
                depth = at + offset
                while depth and lines[depth - 1].right < second and (depth > at or len(groups) > 2) and depth > 1:
                    depth -= 1  # The first row's label starts higher, or a label heads the first rows.
                return depth
        at += len(group)
    return len(groups[0]) if len(groups) > 1 else min(1, len(lines) - 1)


def _is_title_row(lines: list[Line]) -> bool:
    """Columns may be named by numbers, such as years or versions."""
    cells = [cell.text for cell in lines[0].chunks[1:]]
    years = all(len(cell) == 4 and cell.startswith("20") and cell.isdigit() for cell in cells)
    return len(lines) > 1 and (
        years
        or sum(
            any(map(str.isalpha, cell)) and not cues.is_value(cell) and not cues.is_blank_value(cell) for cell in cells
        )
        > len(cells) / 2 + 0.5
    )


def _columns(body: list[Line], header: list[Line]) -> list[_Column]:
    """The fullest rows go first, so that a cell which spans two columns does not merge them."""
    columns: list[_Column] = []
    for line in sorted(body, key=lambda line: -len(line.chunks)):
        for chunk in line.chunks[: limits.COLUMNS]:
            met = [column for column in columns if column.overlap(chunk) > 0]
            if len(met) == 1:
                met[0].left, met[0].right = min(met[0].left, chunk.left), max(met[0].right, chunk.right)
            elif not met and len(columns) < limits.COLUMNS:
                columns.append(_Column(chunk.left, chunk.right))
    return sorted(columns, key=lambda column: column.left)


def _nearest(piece: Chunk | Word, columns: list[_Column]) -> int:
    return max(range(len(columns)), key=lambda at: columns[at].overlap(piece))


def _cells(line: Line, columns: list[_Column]) -> list[str]:
    cells: list[list[str]] = [[] for _ in columns]
    for chunk in line.chunks:
        met = [at for at, column in enumerate(columns) if column.overlap(chunk) > 0]
        if len(met) > 1 and cues.is_value(chunk.words[-1].text.strip("()")):  # Cells set too close to show a gap.
            for word in chunk.words:
                cells[_nearest(word, columns)].append(word.text)
        else:
            cells[met[0] if met else _nearest(chunk, columns)].append(chunk.text)
    return [" ".join(cell) for cell in cells]


def _rows(groups: list[list[Line]], columns: list[_Column]) -> list[list[Line]]:
    """Space between lines parts rows. Where there is none, each line of figures is a row."""
    rows: list[list[Line]] = []
    for group in groups:
        cells = [_cells(line, columns) for line in group]
        counts = [sum(cues.is_value(cell) or cues.is_blank_value(cell) for cell in line[1:]) for line in cells]
        anchors = [at for at, count in enumerate(counts) if count and count * 2 >= max(counts)]
        if not anchors and len(groups) == 1:
            anchors = [at for at, line in enumerate(cells) if line[0] and any(line[1:]) and not _runs_on(cells, at)]
        if len(anchors) < 2 and len(groups) > 1:
            rows.append(group)
            continue
        starts = {0}
        for above, anchor in pairwise([-1, *anchors]):
            start = anchor
            if anchor - above > 1 and (not cells[anchor][0] or _runs_on(cells, anchor)):
                start = anchor - 1  # Figures centred on a wrapped label, or set at its foot.
            elif anchor - above > 1 and not any(cells[anchor - 1][1:]) and not _runs_on(cells, anchor - 1):
                starts.add(anchor - 1)  # A label that heads the next rows.
            starts.add(start)
        rows += [group[start:end] for start, end in pairwise([*sorted(starts), len(group)])]
    return rows


def _runs_on(cells: list[list[str]], at: int) -> bool:
    """Whether this line's label continues the one above."""
    if at == 0:
        return False
    label, above = cells[at][0], cells[at - 1][0]
    unfinished = above.endswith(("-", "/", ",", "&", " and", " of")) or not above
    return unfinished or label[:1] == "(" or label[:1].isdigit() or (label[:1].islower() and not above[:1].islower())


def _names(header: list[Line], columns: list[_Column], words: Vocabulary) -> list[str]:
    outer: list[list[str]] = [[] for _ in columns]
    own: list[list[str]] = [[] for _ in columns]
    reach = [[_reach(chunk, columns) for chunk in line.chunks] for line in header]
    named = {met[0] for line in reach for met in line if len(met) == 1}
    for index, (line, covered) in enumerate(zip(header, reach, strict=True)):
        groups = [chunk for chunk, met in zip(line.chunks, covered, strict=True) if met != [0]]
        wide = any(len(met) > 1 and named.issuperset(met) for met in covered)
        below = max((sum(met != [0] for met in lower) for lower in reach[index + 1 :]), default=0)
        if groups and (
            wide or (index == 0 and len(groups) > 1 and below >= 2 * len(groups) and below % len(groups) == 0)
        ):
            for at, chunk in _spread(groups, columns).items():
                outer[at].append(chunk.text)
            own[0] += [chunk.text for chunk in line.chunks if chunk not in groups]
            continue
        for chunk, met in zip(line.chunks, covered, strict=True):
            pieces: dict[int, list[str]] = {}
            for word in chunk.words:  # Names set too close to show a gap are parted again.
                pieces.setdefault(met[0] if len(met) == 1 else _under(word, met, columns), []).append(word.text)
            for at, piece in pieces.items():
                own[at].append(" ".join(piece))
    return [STACK.join(filter(None, map(words.join, parts))) for parts in zip(outer, own, strict=True)]


def _reach(chunk: Chunk, columns: list[_Column]) -> list[int]:
    """The columns that a header's chunk stands over; the two beside it if it stands between them."""
    if met := [at for at, column in enumerate(columns) if column.overlap(chunk) > 0]:
        return met
    after = sum(column.right <= chunk.left for column in columns)
    return [after - 1, after] if 1 < after < len(columns) else [_nearest(chunk, columns)]


def _under(word: Word, met: list[int], columns: list[_Column]) -> int:
    started = [at for at in met if columns[at].left - _ALIGNED <= word.left]
    flush = any(abs(columns[at].left - word.left) < _ALIGNED for at in met)
    return started[-1] if started and (flush or word.text[0] == "(" or word.text.islower()) else _nearest(word, columns)


def _spread(chunks: list[Chunk], columns: list[_Column]) -> dict[int, Chunk]:
    """For each column of figures, the group's name above it, whether names are set flush left or centred."""
    if all(any(abs(chunk.left - column.left) < _ALIGNED for column in columns) for chunk in chunks):
        return {
            at: chunk
            for chunk in chunks
            for at, column in enumerate(columns)
            if at and column.left > chunk.left - _ALIGNED
        }
    spread = {}
    first = 1
    for chunk in chunks:
        middle = (chunk.left + chunk.right) / 2
        spans = [(a, b) for a in range(first, len(columns)) for b in range(a, len(columns))]
        if spans:
            # The run of columns on which it is centred; of equally good ones, the widest.
            a, b = min(
                spans,
                key=lambda s: (
                    abs((columns[s[0]].middle + columns[s[1]].middle) / 2 - middle) // (3 * _ALIGNED),
                    s[0] - s[1],
                ),
            )
            b = min([b, *(_reach(later, columns)[0] - 1 for later in chunks if later.left > chunk.left)])
            spread |= dict.fromkeys(range(a, b + 1), chunk)
            first = b + 1
    return spread
