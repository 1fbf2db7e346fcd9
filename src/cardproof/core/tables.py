"""The one reader of row-shaped files: CSV, TSV, JSON, JSON Lines and spreadsheets, as people really save them."""

import codecs
import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

from cardproof.core import progress
from cardproof.core.errors import InputError
from cardproof.core.files import MEGABYTE, decode, read_bytes
from cardproof.core.terms import folded
from cardproof.core.workbooks import read_workbook

LIMIT_MB = 500
_HEADER_WITHIN = 40  # Lines.
_STREAM_FROM = 2 * MEGABYTE
_DELIMITERS = ",;\t|"
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\{\s*(?:["}]|$)|\[\s*(?:[{"\[\]]|$)')
_NEXT_VALUE = re.compile(r"[^\s,]")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*$', re.IGNORECASE)

_Record = tuple[int, list[str]]  # A line number and its cells.


@dataclass(frozen=True, slots=True)
class Row:
    line: int  # Where it starts. In a JSON array, its position.
    values: dict[str, Any]  # By `column_name`. Text, or from JSON whatever the file holds.

    def text(self, *names: str) -> str:
        """The first of these columns that has a value, as text without outer white space; else ""."""
        for name in names:
            value = self.values.get(name)
            if value is not None and (text := (value if isinstance(value, str) else _cell_text(value)).strip()):
                return text
        return ""


@lru_cache(maxsize=4096)
def column_name(header: str) -> str:
    """`Same request?` and `same_request` are one column."""
    return re.sub(r"[\W_]+", "_", folded(header)).strip("_")


def read_rows(
    path: str | Path, *, expect: Collection[str], limit_mb: int = LIMIT_MB, bare: str | None = None
) -> Iterator[Row]:
    """The rows that hold anything. `expect` names columns that the header may have, which helps to find it.

    With `bare`, a file that is only a list of texts is read too, as one column of that name.
    """
    path, names = Path(path), frozenset(map(column_name, expect))
    if _can_stream(path, limit_mb):
        with path.open(encoding="utf-8-sig") as file:
            yield from _text_rows(path, file, names, bare)
        return
    data = read_bytes(path, limit_mb=limit_mb)
    if data.startswith(_WORKBOOK_MARKS):
        yield from _workbook_rows(path, data, names, bare)
    elif data.startswith(b"PAR1"):
        raise InputError(f"{path} is a Parquet file. Save it as CSV or JSON Lines.")
    else:
        yield from _text_rows(path, io.StringIO(decode(data, path)), names, bare)


def _can_stream(path: Path, limit_mb: int) -> bool:
    """Large UTF-8 files are read a line at a time, to keep memory flat."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        if not _STREAM_FROM < path.stat().st_size <= limit_mb * MEGABYTE:
            return False
        with path.open("rb") as file:
            while chunk := file.read(MEGABYTE):
                if "\0" in decoder.decode(chunk):
                    return False
        decoder.decode(b"", final=True)
    except (OSError, UnicodeDecodeError):
        return False
    return True


def _text_rows(path: Path, text: Iterable[str], names: frozenset[str], bare: str | None) -> Iterator[Row]:
    lines = dropwhile(lambda line: not line[1].strip(), enumerate(text, 1))
    head = list(islice(lines, _HEADER_WITHIN))
    first = head[0][1].strip("\n ") if head else ""
    if _JSON_START.match(first.strip()) or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return _json_rows(path, chain(head, lines), names, bare)
    if re.match(r"<(!doctype|html|\?xml)|%PDF-", first, re.IGNORECASE):
        raise InputError(f"{path} is a document, not a table. Name a CSV, TSV, JSON, JSON Lines or xlsx file.")
    delimiters = _DELIMITERS
    if declared := _SEPARATOR_LINE.match(first):
        delimiters, head = declared[1], head[1:]
    csv.field_size_limit(max(csv.field_size_limit(), LIMIT_MB * MEGABYTE))
    # Line by line, so that a stray quote in a title cannot swallow the header.
    guesses = {
        delimiter: _find_header(
            [(n, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])) for n, line in head], names
        )
        for delimiter in delimiters
        if delimiter not in '" '
    }
    if not guesses:
        raise InputError(f"{path} declares a separator that cannot be read. Save it with commas, semicolons or tabs.")
    delimiter = max(guesses, key=lambda delimiter: guesses[delimiter].fit)
    header = guesses[delimiter]
    is_table = path.suffix.lower() in (".csv", ".tsv")
    if bare and not header.fit[0] and not (is_table and header.cells):
        if is_table:
            return _headerless(path, _records(path, chain(head, lines), ",", 1), bare)
        return (Row(n, {bare: line.strip()}) for n, line in chain(head, lines) if line.strip())
    body = chain((line for line in head if line[0] > header.line), lines)
    return _rows_under(path, header, _records(path, body, delimiter, len(header.cells)), delimiter)


@dataclass(frozen=True, slots=True)
class _Header:
    fit: tuple[int, int]  # How many of its names were expected, then how many it has.
    line: int
    cells: list[str]


def _find_header(records: Sequence[_Record], names: frozenset[str]) -> _Header:
    """The row most like a header, whatever title or notes stand above it."""
    best, widest = _Header((0, 0), 0, []), 0
    for line, cells in records:
        filled = [cell for cell in cells if cell.strip()]
        known = len(names.intersection(map(column_name, filled)))
        only_names = all(
            len(cell.split()) <= 3 and re.fullmatch(r"[^\W\d][\w ()/:-]*|#", cell.strip()) for cell in filled
        )
        # A header of unknown names must be the first row of its width: below that, such a row is data.
        if known or (only_names and len(filled) > widest):
            fit = (known, len(filled) if only_names else 0)
            # "Prompts" as a title over the one column "prompt".
            retitled = fit == best.fit == (1, 1) and cells[0].strip().lower() + "s" == best.cells[0].strip().lower()
            if fit > best.fit or retitled:
                best = _Header(fit, line, cells)
        widest = max(widest, len(filled))
    if best.fit == (0, 1) and len(best.cells[0].split()) > 1:  # A short first text, not a column's name.
        return _Header((0, 0), 0, [])
    return best


def _records(path: Path, lines: Iterator[tuple[int, str]], delimiter: str, width: int) -> Iterator[_Record]:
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


def _rows_under(path: Path, header: _Header, records: Iterable[_Record], delimiter: str | None) -> Iterator[Row]:
    if not header.cells:
        raise InputError(f"{path} has no header in its first {_HEADER_WITHIN} lines. Add a row that names its columns.")
    columns: list[str] = []
    for position, cell in enumerate(header.cells, 1):
        name = column_name(cell) or f"column_{position}"
        columns.append(f"{name}_{position}" if name in columns else name)
    width = len(columns)
    for line, cells in records:
        if not any(map(str.strip, cells)) or (cells[0].lstrip("\ufeff"), cells[1:]) == (
            header.cells[0],
            header.cells[1:],
        ):
            continue  # Empty, or the header again where files were joined.
        if len(cells) != width:
            if delimiter and any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells, but the header names {width}. "
                    f"Put text that holds {delimiter!r} in quotes."
                )
            cells = cells[:width] + [""] * (width - len(cells))
        yield Row(line, dict(zip(columns, cells, strict=True)))


def _headerless(path: Path, records: Iterable[_Record], bare: str) -> Iterator[Row]:
    for line, cells in records:
        filled = [cell for cell in cells if cell.strip()]
        if len(filled) > 1:
            raise InputError(f"{path} has several columns and no header. Add a first row that names them.")
        if filled:
            yield Row(line, {bare: filled[0]})


def _workbook_rows(path: Path, data: bytes, names: frozenset[str], bare: str | None) -> Iterator[Row]:
    sheets = {
        name: [(line, [_cell_text(cell) for cell in row]) for line, row in enumerate(rows, 1)]
        for name, rows in read_workbook(path, data).items()
    }
    headers = {name: _find_header(records[:_HEADER_WITHIN], names) for name, records in sheets.items()}
    name = max(headers, key=lambda name: (headers[name].fit[0], len(sheets[name]) if not headers[name].fit[0] else 0))
    header = headers[name]
    if bare and not header.cells:
        return _headerless(path, sheets[name], bare)
    if others := [other for other in headers if other != name and headers[other].fit[0] == header.fit[0] > 0]:
        progress.warn(f"{path}: only the sheet '{name}' is read. To use '{others[0]}', save it as a file of its own.")
    return _rows_under(path, header, sheets[name][header.line :], None)


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and (value != value or value.is_integer()):  # NaN is pandas' empty cell.
        return "" if value != value else str(int(value))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, bool | list | dict) else str(value)


def _json_rows(path: Path, lines: Iterator[tuple[int, str]], names: frozenset[str], bare: str | None) -> Iterator[Row]:
    values = _json_values(path, lines)
    head = list(islice(values, 2))
    items = enumerate(_unwrapped(head[0][1], names), 1) if len(head) == 1 else chain(head, values)
    for line, item in items:
        if isinstance(item, dict):
            if item:
                yield Row(line, {column_name(key): value for key, value in item.items()})
        elif bare and isinstance(item, str | list):
            yield Row(line, {bare: item})
        elif item is not None:
            raise InputError(f'{path}: item {line} is not a JSON object. Write each row as {{"name": "value"}}.')


def _json_values(path: Path, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line: one a line, or spread over many."""
    decoder = json.JSONDecoder(strict=False)
    for number, line in lines:
        if not (line := line.lstrip("\ufeff")).strip():
            continue
        try:
            value = decoder.decode(line)
        except (ValueError, RecursionError):
            break
        yield number, value
    else:
        return
    text, start, counted_to = line + "".join(rest for _, rest in lines), 0, 0
    while found := _NEXT_VALUE.search(text, start):
        number += text.count("\n", counted_to, found.start())
        counted_to = found.start()
        try:
            value, start = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
            stop = getattr(error, "pos", counted_to)
            number += text[counted_to:stop].rstrip().count("\n")
            raise InputError(f"{path}, line {number} is not valid JSON ({cause}). Mend or remove it.") from None
        yield number, value


def _unwrapped(document: Any, names: frozenset[str]) -> list[Any]:
    """The rows of a JSON document: an array, one row, `{"data": [...]}`, columns, or rows by id."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    known = {key: value for key, value in document.items() if column_name(key) in names}
    if isinstance(document.get("columns"), list) and all(isinstance(row, list) for row in lists.get("data", [0])):
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"]]
    objects = [rows for rows in lists.values() if rows and all(isinstance(row, dict) for row in rows)]
    objects = [rows for rows in objects if "role" not in rows[0]]  # Those are one row's messages.
    if objects and not any(isinstance(value, str) for key, value in known.items() if column_name(key) == "prompt"):
        return max(objects, key=len)
    if known and all(isinstance(value, dict) for value in document.values()):
        indices = dict.fromkeys(index for column in document.values() for index in column)
        return [{key: column.get(index) for key, column in document.items()} for index in indices]
    if document and not known and all(isinstance(value, dict) for value in document.values()):
        return [{"id": key, **row} for key, row in document.items()]
    texts = {key: rows for key, rows in lists.items() if rows and not isinstance(rows[0], dict) and key != "turns"}
    if texts and known.keys() <= texts.keys() and len({len(rows) for rows in texts.values()}) == 1:
        return [dict(zip(texts, row, strict=True)) for row in zip(*texts.values(), strict=True)]
    return [document]
