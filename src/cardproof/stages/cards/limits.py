"""How much one card may be. The longest real cards have about 250 pages and half a million characters."""

from cardproof.core.errors import InputError

FILE_MB = 200
TEXT_MB = 30  # Markdown, HTML and plain text, which hold few pictures.
UNPACKED_MB = 400  # All parts of a DOCX file.
UNPACKED_TEXT_MB = 60  # Its XML parts.
PAGES = 5_000
CHARACTERS = 20_000_000
LINES = 500_000
COLUMNS = 100
NESTING = 150


class Unreadable(InputError):
    """What is wrong with a card, worded to follow its name: "is encrypted. ..."."""


def check(amount: float, limit: int, unit: str) -> None:
    if amount > limit:
        raise Unreadable(f"has more than the limit of {limit:,} {unit}. Split it, or name another file.")
