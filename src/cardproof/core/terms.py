"""Lists of terms, and the form of a text that they are matched on."""

import re
import unicodedata


def folded(text: str) -> str:
    """Lower case on one line, without accents, underscores or invisible characters."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text.replace("’", "'"))
        text = "".join(char for char in decomposed if unicodedata.category(char) not in ("Mn", "Cf", "Cs"))
    return " ".join(text.lower().replace("_", " ").split())


def any_of(terms: str) -> re.Pattern[str]:
    """Matches any of these patterns, separated by white space, as whole words of folded text.

    `_` stands for a space, a hyphen, a slash or nothing, and `~` for up to four words of any kind.
    """
    body = "|".join(terms.split()).replace("_", r"[ /-]?").replace("~", r"(?: [\w'-]+){0,4}? ")
    return re.compile(rf"\b(?:{body})(?!\w)")
