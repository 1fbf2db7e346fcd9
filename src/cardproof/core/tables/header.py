"""Finds a table's header, and names the cells under it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cardproof.core.errors import InputError
from cardproof.core.tables.row import Row, column_name

HEADER_WITHIN = 40  # Lines.
_NAME = re.compile(r"[^\W\d][\w()/:-]*(?: [\w()/:-]+){0,2}|#")

Record = tuple[int, list[str]]  # A line number and its cells.


@dataclass(frozen=True, slots=True)
class Header:
    fit: tuple[int, int] = (0, 0)  # How many of its names were expected; then its width, if all look like names.
    line: int = 0
    cells: Sequence[str] = ()


def find_header(records: Sequence[Record], names: frozenset[str], bare: str | None) -> Header:
    """The row most like a header, whatever title or notes stand above it. It has no cells if there is none."""
    best, widest = Header(), 0
    for line, cells in records:
        filled = [cell.strip() for cell in cells if cell.strip()]
        known = names.intersection(map(column_name, filled))
        only_names = all(map(_NAME.fullmatch, filled))
        # One known name may be a value in a row of data, unless no row as wide stands above it.
        sure = len(known) > 1 or bare in known or (known and not bare)
        if sure or (len(filled) > widest and (known or only_names)):
            fit = (len(known), len(filled) if only_names else 0)
            # "Prompts" as a title over the one column "prompt".
            if fit > best.fit or (fit == best.fit == (1, 1) and known == {bare} != {column_name(best.cells[0])}):
                best = Header(fit, line, cells)
        widest = max(widest, len(filled))
    is_short_text = best.fit == (0, 1) and len(best.cells[0].split()) > 1
    return Header() if is_short_text else best


def rows_under(path: Path, header: Header, records: Iterable[Record], delimiter: str | None) -> Iterator[Row]:
    if not header.cells:
        raise InputError(f"{path} has no header in its first {HEADER_WITHIN} lines. Add a row that names its columns.")
    columns: list[str] = []
    for position, cell in enumerate(header.cells, 1):
        name = column_name(cell) or f"column_{position}"
        columns.append(f"{name}_{position}" if name in columns else name)
    width = len(columns)
    for line, cells in records:
        if not any(map(str.strip, cells)) or (cells[0].lstrip("\ufeff"), cells[1:]) == (
            header.cells[0],
            list(header.cells[1:]),
        ):
            continue  # Empty, or the header again where files were joined.
        if width == 1 and not cells[0].strip(",;\t `"):  # Left by a spreadsheet or a Markdown fence.
            continue
        if len(cells) != width:
            if delimiter and any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells, but the header names {width}. "
                    f"Put text that holds {delimiter!r} in quotes."
                )
            cells = cells[:width] + [""] * (width - len(cells))
        yield Row(line, dict(zip(columns, cells, strict=True)))


def headerless(path: Path, records: Iterable[Record], bare: str) -> Iterator[Row]:
    for line, cells in records:
        filled = [cell for cell in cells if cell.strip()]
        if len(filled) > 1:
            raise InputError(f"{path} has several columns and no header. Add a first row that names them.")
        if filled:
            yield Row(line, {bare: filled[0]})
