"""Rows from a spreadsheet, read only when it is of a sane size."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cardproof.core import progress
from cardproof.core.errors import InputError
from cardproof.core.files import MEGABYTE
from cardproof.core.tables.header import HEADER_WITHIN, find_header, headerless, rows_under
from cardproof.core.tables.row import Row, cell_text

_UNPACKED_LIMIT_MB = 500
_CELL_LIMIT = 20_000_000
_CELL_ADDRESS = re.compile(rb"<(?:\w+:)?c [^>]*?\br=[\"']([A-Z]{1,3})(\d{1,9})[\"'][^>/]*>")


def workbook_rows(path: Path, data: bytes, names: frozenset[str], bare: str | None) -> Iterator[Row]:
    sheets = {
        name: [(line, [cell_text(cell) for cell in row]) for line, row in enumerate(rows, 1)]
        for name, rows in _sheets(path, data).items()
    }
    headers = {name: find_header(records[:HEADER_WITHIN], names, bare) for name, records in sheets.items()}
    name = max(headers, key=lambda name: (headers[name].fit[0], len(sheets[name]) if not headers[name].fit[0] else 0))
    header = headers[name]
    if bare and not header.cells:
        return headerless(path, sheets[name], bare)
    if others := [other for other in headers if other != name and headers[other].fit[0] == header.fit[0] > 0]:
        progress.warn(f"{path}: only the sheet '{name}' is read. To use '{others[0]}', save it as a file of its own.")
    return rows_under(path, header, sheets[name][header.line :], None)


def _sheets(path: Path, data: bytes) -> dict[str, list[list[Any]]]:
    """The rows of each sheet that has any, from row 1."""
    import zipfile
    import zlib

    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > _UNPACKED_LIMIT_MB * MEGABYTE:
                    raise InputError(f"{path} unpacks to over {_UNPACKED_LIMIT_MB} MB. Save the sheet as CSV.")
                for name in archive.namelist():
                    if "worksheets/" in name and _extent(archive.read(name)) > _CELL_LIMIT:
                        raise InputError(f"{path} spans over {_CELL_LIMIT:,} cells. Delete the far ones, or use CSV.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError):
        raise InputError(
            f"{path} is not a spreadsheet, or is damaged or encrypted. Save it again as xlsx or CSV, with no password."
        ) from None
    if not any(sheets.values()):
        raise InputError(f"{path} is empty. Name a file that has content.")
    return {name: rows for name, rows in sheets.items() if rows}


def _extent(sheet: bytes) -> int:
    """The reader fills the whole rectangle, so one cell in a far corner would take all memory."""
    columns, last_row = {b"A"}, 0
    for address in _CELL_ADDRESS.finditer(sheet):
        columns.add(address[1])
        last_row = max(last_row, int(address[2]))
    last_column = max(columns, key=lambda letters: (len(letters), letters))
    return last_row * sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last_column)))
