"""The cells of a spreadsheet, read only when it is of a sane size."""

import io
import re
from pathlib import Path
from typing import Any

from cardproof.core.errors import InputError
from cardproof.core.files import MEGABYTE

_UNPACKED_LIMIT_MB = 500
_CELL_LIMIT = 20_000_000
_CELL_ADDRESS = re.compile(rb"<(?:\w+:)?c [^>]*?\br=[\"']([A-Z]{1,3})(\d{1,9})[\"'][^>/]*>")


def read_workbook(path: Path, data: bytes) -> dict[str, list[list[Any]]]:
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
