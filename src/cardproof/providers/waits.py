"""How long a provider asks us to wait, in every form that it may say so."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_PART = r"(\d{1,12}(?:\.\d{1,12})?) ?(ms|s|m|h|d)"
_IN_BODY = re.compile(
    rf'"retryDelay"\s*:\s*"([\d.]+s)"|(?:try again|retry) (?:in|after) ((?:{_PART})+)(?:ec(?:ond)?s?|in(?:ute)?s?)?\b',
    re.IGNORECASE,
)
_RESET = re.compile(r"x-ratelimit-reset(-[\w-]+)?|anthropic-ratelimit-[\w-]+-reset|ratelimit-reset")


def wait_hint(headers: Mapping[str, str], body: str, *, limited: bool, now: datetime | None = None) -> float | None:
    """Seconds, or None. Reset times come with every response, so they count only when the rate limit was hit."""
    headers = {name.lower(): value.strip() for name, value in headers.items()}
    # A date is read on the server's clock, which ours need not match.
    now = _date(headers.get("date", "")) or now or datetime.now(UTC)
    for name in ("retry-after-ms", "x-ms-retry-after-ms"):
        if (milliseconds := _number(headers.get(name, ""))) is not None:
            return milliseconds / 1000
    if (seconds := _seconds(headers.get("retry-after", ""), now)) is not None:
        return seconds
    if stated := [_seconds((match[1] or match[2]).lower(), now) or 0.0 for match in _IN_BODY.finditer(body[:20_000])]:
        return max(stated)
    return _until_reset(headers, now) if limited else None


def _until_reset(headers: Mapping[str, str], now: datetime) -> float | None:
    resets = {name: _seconds(value, now) for name, value in headers.items() if _RESET.fullmatch(name)}
    known = {name: seconds for name, seconds in resets.items() if seconds is not None}
    used_up = [seconds for name, seconds in known.items() if headers.get(name.replace("reset", "remaining")) == "0"]
    # When no limit is known to be used up, the soonest reset is the first moment worth another try.
    return max(used_up) if used_up else min(known.values(), default=None)


def _seconds(text: str, now: datetime) -> float | None:
    if (number := _number(text)) is not None:
        if number > 1e9:  # A moment, in seconds or milliseconds since 1970.
            return max(0.0, (number / 1000 if number > 1e12 else number) - now.timestamp())
        return number
    if re.fullmatch(f"(?:{_PART})+", text):
        return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in re.findall(_PART, text))
    moment = _date(text)
    return max(0.0, (moment - now).total_seconds()) if moment else None


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and number >= 0 else None


def _date(text: str) -> datetime | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(text)
        except (ValueError, OverflowError):
            continue
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
