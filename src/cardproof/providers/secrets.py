"""Keeps keys out of everything that is stored or printed."""

import json
import os
import re
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit, urlunsplit

HIDDEN = "REDACTED"
_PUBLIC_QUERY = {"api-version", "version", "model", "deployment"}
_SECRET_NAME = re.compile(r"(?i)(?:^|[-_]|api|access|auth)(?:key|token|secret|password)$|^authorization$")
VARIABLE = re.compile(r"\$\{(\w+)\}")


class Secrets:
    """The secrets that an endpoint was given, and might repeat."""

    def __init__(self) -> None:
        self._all: list[str] = []
        self._distinctive: list[str] = []

    def add(self, secret: str) -> None:
        if len(secret) < 4:
            return
        escaped = json.dumps(secret)[1:-1]
        forms = {secret, escaped, escaped.replace("/", "\\/"), quote(secret, safe="")}
        self._all = sorted({*self._all, *forms}, key=len, reverse=True)
        # A stand-in key such as "anything" is also a word, and hiding it would falsify replies.
        if len(secret) >= 16 or (len(secret) >= 8 and not secret.isalpha()):
            self._distinctive = sorted({*self._distinctive, *forms}, key=len, reverse=True)

    def add_named(self, value: Any, name: str = "") -> None:
        """The values, anywhere in JSON data, whose names mark them as secrets."""
        if isinstance(value, dict):
            for key, inner in value.items():
                self.add_named(inner, key)
        elif isinstance(value, str) and _SECRET_NAME.search(name):
            self.add(value)

    def hide(self, text: str, *, in_error: bool = True) -> str:
        for secret in self._all if in_error else self._distinctive:
            text = text.replace(secret, HIDDEN)
        return text


def secrets_in_url(url: str) -> list[str]:
    parts = urlsplit(url)
    values = [value for name, value in parse_qsl(parts.query) if name.lower() not in _PUBLIC_QUERY]
    return [secret for secret in (parts.password or parts.username, *values) if secret]


def public_url(url: str) -> str:
    """Without a user, a password, or query values that may be keys."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return HIDDEN
    query = [(name, value if name.lower() in _PUBLIC_QUERY else HIDDEN) for name, value in parse_qsl(parts.query)]
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path, urlencode(query), ""))


def names_a_variable(text: str) -> bool:
    """Not so for a key that was pasted where its variable's name belongs."""
    return text in os.environ or (text.isidentifier() and text.isupper())


def public_settings(value: Any, name: str = "") -> Any:
    """Settings, as JSON data, that are safe to store. A header keeps its value only when that names a variable."""
    if isinstance(value, dict):
        if name == "headers":
            return {header: text if _only_variables(text) else HIDDEN for header, text in value.items()}
        return {key: public_settings(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [public_settings(inner, name) for inner in value]
    if isinstance(value, str) and name.endswith("url"):
        return public_url(value)
    if isinstance(value, str) and name.endswith("key_env"):
        return value if names_a_variable(value) else HIDDEN
    return HIDDEN if isinstance(value, str) and _SECRET_NAME.search(name) and not _only_variables(value) else value


def _only_variables(text: str) -> bool:
    return VARIABLE.sub("", text).strip().lower() in ("", "bearer", "basic", "token")
