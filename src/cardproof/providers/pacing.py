"""How fast one endpoint is called: concurrency that backs off and recovers, and limits for each minute."""

import time

from cardproof.core.settings.roles import RoleSettings

_REGAINED_FOR_A_SUCCESS = 0.2


class Pace:
    def __init__(self, concurrency: int, settings: RoleSettings) -> None:
        self.in_flight = 0
        self._most = concurrency
        self._limit = float(concurrency)
        self._settings = settings
        self._last_cut = 0.0
        self._busy_in_a_row = 0
        self._paused_until = self._next_request = self._next_tokens = 0.0

    @property
    def is_full(self) -> bool:
        return self.in_flight >= int(self._limit)

    def delay(self) -> float:
        """Seconds until the next request may go."""
        return max(self._paused_until, self._next_request, self._next_tokens) - time.monotonic()

    def start(self, tokens: int) -> None:
        # Requests are spread evenly, since providers enforce a minute's limit over shorter spans too.
        self.in_flight += 1
        if rate := self._settings.requests_per_minute:
            self._next_request = time.monotonic() + 60 / rate
        if rate := self._settings.tokens_per_minute:
            self._next_tokens = max(self._next_tokens, time.monotonic()) + tokens * 60 / rate

    def finish(self, unforeseen_tokens: int) -> None:
        self.in_flight -= 1
        if rate := self._settings.tokens_per_minute:
            self._next_tokens += max(0, unforeseen_tokens) * 60 / rate

    def succeeded(self) -> None:
        self._busy_in_a_row = 0
        self._limit = min(self._most, self._limit + _REGAINED_FOR_A_SUCCESS)

    def busy(self, started: float, wait: float | None) -> None:
        """The endpoint turned away a request that was sent at `started`."""
        # One refusal among successes holds up only its own call. Two in a row are a limit that holds for all.
        self._busy_in_a_row += 1
        if self._busy_in_a_row < 2:
            return
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + (wait or 0))
        # Requests that were already on their way say nothing about the new limit.
        if started >= self._last_cut:
            self._limit, self._last_cut = max(1.0, self._limit / 2), now
