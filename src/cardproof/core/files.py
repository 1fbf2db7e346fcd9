"""Reading users' files as people really save them, and writing ours so that nothing is half written."""

import codecs
import os
from collections.abc import Iterable
from pathlib import Path

from cardproof.core.errors import InputError

Source = str | Path  # A path, or a name or an address that its reader knows.
Sources = Source | Iterable[Source]

MEGABYTE = 1024 * 1024
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def listed(sources: Sources) -> list[Source]:
    return [sources] if isinstance(sources, str | Path) else list(sources)


def read_bytes(path: str | Path, *, limit_mb: int) -> bytes:
    """The content of a file that must exist, hold something and stay under the limit."""
    limit = limit_mb * MEGABYTE
    try:
        with Path(path).open("rb") as file:
            # A pipe has no size, so the read is bounded too.
            data = b"" if (too_large := os.fstat(file.fileno()).st_size > limit) else file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from None
    if too_large or len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit_mb} MB. Split it, or name another file.")
    if not data:
        raise InputError(f"{path} is empty. Name a file that has content.")
    return data


def decode(data: bytes, name: str | Path) -> str:
    """Text in any common encoding, with line ends made `\\n`."""
    text = _decoded(data)
    # Text has next to no control characters; about a tenth of random bytes are.
    head = text[:4096] if text else ""
    if text is None or sum(char < " " and char not in "\t\n\r\f\x1b" for char in head) > max(2, len(head) // 50):
        raise InputError(f"{name} is not a text file. Save it as UTF-8 text, or name another file.")
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    if not text.strip():
        raise InputError(f"{name} is empty. Name a file that has content.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | Path, *, limit_mb: int) -> str:
    return decode(read_bytes(path, limit_mb=limit_mb), path)


def write_text(path: str | Path, content: str | Iterable[str], *, encoding: str = "utf-8") -> None:
    """Replace a file in one step, so that a failure leaves the old one whole."""
    target = Path(path).resolve()
    # A device such as /dev/stdout must be written to, not replaced.
    direct = Path(path).exists() and not Path(path).is_file()
    draft = Path(path) if direct else target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
                file.writelines([content] if isinstance(content, str) else content)
            if not direct:
                draft.replace(target)
        finally:
            if not direct:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another place or free space.") from None


def _decoded(data: bytes) -> str | None:
    encodings = [encoding for mark, encoding in _MARKS if data.startswith(mark)][:1] or ["utf-8"]
    head = data[:4096]
    if encodings == ["utf-8"] and head.count(0) > len(head) // 4:  # UTF-16 without a mark.
        encodings = ["utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"]
    # Detectors misread short Western text, so Windows-1252 goes first when the text is mostly ASCII.
    if encodings == ["utf-8"] and sum(byte > 127 for byte in head) < len(head) // 5:
        encodings.append("cp1252")
    for encoding in encodings:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    from charset_normalizer import from_bytes

    best = from_bytes(data).best()
    return None if best is None else str(best)
