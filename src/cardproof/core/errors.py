"""One family of errors. Every message names the cause and the fix."""


class CardproofError(Exception):
    """A failure that the user can act on, shown without a traceback."""

    exit_status = 2


class InputError(CardproofError):
    """Bad input or configuration."""


class RunStopped(CardproofError):
    """The run ended early (budget, quota, key, endpoint, disk). The same command resumes it."""

    exit_status = 3


def missing_extra(extra: str, purpose: str) -> InputError:
    return InputError(f"{purpose} needs the '{extra}' extra. In cardproof's folder, run: pip install '.[{extra}]'")
