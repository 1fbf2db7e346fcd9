"""How any layer tells the user what is going on, without knowing about terminals."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Protocol

_log = logging.getLogger("cardproof")


class Task(Protocol):
    def advance(self, steps: int = 1, detail: str | None = None) -> None: ...


class Reporter(Protocol):
    def task(self, title: str, total: int | None, unit: str) -> AbstractContextManager[Task]: ...

    def note(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...


class Unseen:
    """A task that shows nothing."""

    def advance(self, steps: int = 1, detail: str | None = None) -> None:
        pass


class _LogReporter:
    """The library's default: messages go to the `cardproof` logger, and no bars are drawn."""

    def task(self, title: str, total: int | None, unit: str) -> AbstractContextManager[Task]:
        _log.info("%s", title)
        return nullcontext(Unseen())

    def note(self, message: str) -> None:
        _log.info("%s", message)

    def warn(self, message: str) -> None:
        _log.warning("%s", message)


# Not a context variable, because worker threads must report to the same place.
_reporters: list[Reporter] = [_LogReporter()]


@contextmanager
def reporting_to(reporter: Reporter) -> Iterator[None]:
    _reporters.append(reporter)
    try:
        yield
    finally:
        _reporters.remove(reporter)


def task(title: str, total: int | None = None, unit: str = "") -> AbstractContextManager[Task]:
    """A step that takes a while. With `unit="bytes"`, sizes are shown as such."""
    return _reporters[-1].task(title, total, unit)


def note(message: str) -> None:
    _reporters[-1].note(message)


def warn(message: str) -> None:
    _reporters[-1].warn(message)
