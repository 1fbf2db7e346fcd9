"""Rows from CSV, TSV and plain lists."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from cardproof.core.errors import InputError
from cardproof.core.tables.header import HEADER_WITHIN, Record, find_header, headerless, rows_under
from cardproof.core.tables.row import Row

_DELIMITERS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^" ])"?[,;\t]*$', re.IGNORECASE)


def delimited_rows(
    path: Path, lines: Iterator[tuple[int, str]], names: frozenset[str], bare: str | None
) -> Iterator[Row]:
    head = list(islice(lines, HEADER_WITHIN))
    delimiters = _DELIMITERS
    if head and (declared := _SEPARATOR_LINE.match(head[0][1])):
        delimiters, head = declared[1], head[1:]
    csv.field_size_limit(2**31 - 1)
    # Line by line, so that a stray quote in a title cannot swallow the header.
    splits = {mark: [(n, next(csv.reader([line], delimiter=mark), [])) for n, line in head] for mark in delimiters}
    headers = {mark: find_header(records, names, bare) for mark, records in splits.items()}
    delimiter = max(headers, key=lambda mark: headers[mark].fit)
    header = headers[delimiter]
    is_table = path.suffix.lower() in (".csv", ".tsv")
    if bare and not (header.cells if is_table else all(header.fit) or header.fit[0] > 1):
        if any(map(_has_columns, splits.values())):
            raise InputError(f"{path} has several columns and no header that names a '{bare}' column. Add one.")
        if is_table:
            return headerless(path, _records(path, chain(head, lines), ",", 1), bare)
        return (Row(n, {bare: line.strip()}) for n, line in chain(head, lines) if line.strip())
    body = chain((line for line in head if line[0] > header.line), lines)
    return rows_under(path, header, _records(path, body, delimiter, len(header.cells)), delimiter)


def _has_columns(records: Sequence[Record]) -> bool:
    """Every line splits alike, and not at the commas of prose, which a space follows."""
    rows = [cells for _, cells in records if any(map(str.strip, cells))]
    alike = len(rows) > 1 and len({len(cells) for cells in rows}) == 1 and len(rows[0]) > 1
    return alike and not any(cell.startswith(" ") for cells in rows for cell in cells)


def _records(path: Path, lines: Iterator[tuple[int, str]], delimiter: str, width: int) -> Iterator[Record]:
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line[1]

    # One column is not split: the commas of a typed list belong to its texts.
    reader = csv.reader(feed(), delimiter="\x1f" if width == 1 else delimiter, strict=True, skipinitialspace=True)
    while True:
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # Text such as `"Hello," he said` only starts with a quote. An unclosed one would swallow other rows.
            number, line = taken[0]
            cells = [line.rstrip("\n")] if width == 1 else line.rstrip("\n").split(delimiter)
            if len(taken) > 1 or "end of data" in str(error) or len(cells) != width:
                raise InputError(
                    f"{path}, line {number}: a quotation mark is not closed, or text follows it. Put the whole "
                    'cell in quotes and double those inside it ("").'
                ) from None
        yield taken[0][0], cells
