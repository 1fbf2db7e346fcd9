"""The one reader of row-shaped files: CSV, TSV, JSON, JSON Lines and spreadsheets, as people really save them."""

import codecs
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, dropwhile
from pathlib import Path

from cardproof.core.errors import InputError
from cardproof.core.files import MEGABYTE, decode, read_bytes
from cardproof.core.tables.delimited import delimited_rows
from cardproof.core.tables.json_rows import json_rows
from cardproof.core.tables.row import Row, column_name
from cardproof.core.tables.workbook import workbook_rows

__all__ = ["Row", "column_name", "read_rows"]

LIMIT_MB = 500
_STREAM_FROM = 2 * MEGABYTE
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\{\s*(?:["}]|$)|\[\s*(?:[{"\[\]]|$)')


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
        yield from workbook_rows(path, data, names, bare)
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
    first = next(lines, (1, ""))
    if re.match(r"<(!doctype|html|\?xml)|%PDF-", first[1].strip(), re.IGNORECASE):
        raise InputError(f"{path} is a document, not a table. Name a CSV, TSV, JSON, JSON Lines or xlsx file.")
    is_json = _JSON_START.match(first[1].strip()) or path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    return (json_rows if is_json else delimited_rows)(path, chain([first], lines), names, bare)
