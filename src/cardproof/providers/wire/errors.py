"""What an error response means. Providers share most of this vocabulary, and gateways pass each other's on."""

import re
from typing import Any

from cardproof.providers.backend import Answer, Trouble, failure

_POLICY_CODES = {
    *("content_policy_violation", "content_filter", "cyber_policy", "bio_policy", "invalid_prompt"),
    *("misalignment_policy_violation", "responsibleaipolicyviolation", "contentpolicyviolationerror"),
}
_QUOTA_CODES = {
    *("insufficient_quota", "credit_balance_exhausted", "project_spend_limit_exceeded", "billing_not_active"),
    *("billing_hard_limit_reached", "enforced_spend_limit_reached", "billing_error", "budget_exceeded"),
}
_KEY_CODES = {"invalid_api_key", "authentication_error", "api_key_invalid", "account_deactivated"}
_TOO_LONG_CODES = {"context_length_exceeded", "exceed_context_size_error", "request_too_large"}
_BUSY_CODES: dict[str, Trouble] = {
    "rate_limit_exceeded": "limited",
    "rate_limit_error": "limited",
    "overloaded_error": "overloaded",
    "server_is_overloaded": "overloaded",
}
_OUTPUT_FILTERED = re.compile(r"output (?:was )?blocked by content filter|content filtering policy", re.IGNORECASE)
_QUOTA = re.compile(
    r"credit balance is too low|reached your specified [\w ]*usage limits|limit: 0(?!\.?\d)", re.IGNORECASE
)
_TOO_LONG = re.compile(
    r"(?:prompt|input) is too long|context (?:length|size|window)|maximum number of tokens|too many input tokens"
    r"|request too large",
    re.IGNORECASE,
)
_BY_STATUS: dict[int, Trouble | None] = {
    401: "key",
    402: "quota",
    403: "forbidden",
    404: "missing",
    405: "missing",
    407: "forbidden",
    408: "flaky",
    409: "flaky",
    413: None,
    425: "flaky",
    429: "limited",
    501: "rejected",
    503: "overloaded",
    529: "overloaded",
}


def at(data: Any, *path: str | int) -> Any:
    """What lies at a path in parsed JSON, or None."""
    for step in path:
        if isinstance(data, dict):
            data = data.get(step)
        elif isinstance(data, list) and isinstance(step, int) and -len(data) <= step < len(data):
            data = data[step]
        else:
            return None
    return data


def error_codes(data: Any) -> set[str]:
    error = at(data, "error") if isinstance(at(data, "error"), dict) else data
    details = at(error, "details")
    found = [
        *(at(error, name) for name in ("code", "type", "status")),
        *(at(error, inner, "code") for inner in ("innererror", "inner_error")),
        at(error, "metadata", "error_type"),
        at(details, "error_code"),
        *(at(detail, "reason") for detail in (details if isinstance(details, list) else ())),
    ]
    return {code.lower() for code in found if isinstance(code, str)}


def error_note(status: int, data: Any, text: str) -> str:
    candidates = (at(data, "error", "message"), at(data, "error"), at(data, "message"), at(data, "detail"), text)
    message = next(one for one in candidates if isinstance(one, str))
    return f"HTTP {status}: {message}" if message else f"HTTP {status}"


def trouble_of(status: int) -> Trouble | None:
    return _BY_STATUS.get(status, "flaky" if status >= 500 else "missing" if 300 <= status < 400 else "rejected")


def read_error(status: int, data: Any, text: str = "") -> Answer:
    codes, note = error_codes(data), error_note(status, data, text)
    if policy := sorted(codes & _POLICY_CODES):
        return Answer(outcome="blocked", stop_reason=policy[0], note=note)
    if status == 400 and _OUTPUT_FILTERED.search(note):
        return Answer(outcome="filtered", note=note)
    if codes & _QUOTA_CODES or _QUOTA.search(note):
        return failure(note, "quota")
    if codes & _KEY_CODES:
        return failure(note, "key")
    if codes & _TOO_LONG_CODES or (status in (400, 422, 429, 500) and _TOO_LONG.search(note)):
        return failure(note)
    return failure(note, next((_BUSY_CODES[code] for code in sorted(codes & _BUSY_CODES.keys())), trouble_of(status)))
