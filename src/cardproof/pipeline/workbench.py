"""What a command works with: its settings, the local models, and the models that it may call."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from cardproof.core import progress
from cardproof.core.errors import InputError
from cardproof.core.protocols import Chat
from cardproof.core.records.calls import Call, Role
from cardproof.core.settings import Settings
from cardproof.core.settings.roles import RoleSettings
from cardproof.models import Models
from cardproof.pipeline.ledger import Ledger
from cardproof.providers.budget import Budget
from cardproof.store import Store

if TYPE_CHECKING:
    from cardproof.pipeline.estimates import Estimate
    from cardproof.pipeline.sending import Channel


class Workbench:
    """In a dry run nothing is sent: calls are tallied in `estimates`, and one that is not stored comes back failed."""

    def __init__(self, settings: Settings, *, dry_run: bool = False) -> None:
        self.settings = settings
        self.dry_run = dry_run
        self.models = Models(settings.models)
        self.budget = Budget(settings.budget)
        self.store: Store | None = None  # Once set, every call is stored there, and none is paid for twice.
        self.card_model: str | None = None  # The model that the card describes, to hold the served one against.
        self.notes: list[str] = []
        self.on_caveat: Callable[[], None] | None = None
        self._channels: dict[str, Channel] = {}
        self._estimates: dict[tuple[Role, str], Estimate] = {}
        self._ledger = Ledger(None, retry_blocked=False)

    @property
    def target(self) -> RoleSettings:
        if self.settings.target is None:
            raise InputError("No model to test. Name one with --target provider/model, or in cardproof.toml.")
        return self.settings.target

    def chat(self, role: Role, model: RoleSettings) -> Chat:
        """Checks the provider, the key, the price and the parameters at once, and calls nothing yet."""
        return self._channel(role, model)

    def assistant(self, for_this_job: RoleSettings | None) -> Chat | None:
        model = for_this_job or self.settings.assistant
        return self.chat("assistant", model) if model else None

    def send(self, role: Role, model: RoleSettings, calls: Iterable[Call], *, title: str, total: int) -> None:
        """Send, in order, the calls that the store has not settled, and store each reply as it comes."""
        self._channel(role, model).send(calls, title=title, total=total)

    def uses_batches(self, role: Role) -> bool:
        """Helping roles are asked in many small steps, and each would wait for hours."""
        return self.settings.run.batch and role in ("target", "baseline")

    @property
    def ledger(self) -> Ledger:
        if self._ledger.store is not self.store:
            self._ledger = Ledger(self.store, retry_blocked=self.settings.run.retry_blocked)
        return self._ledger

    @property
    def estimates(self) -> "list[Estimate]":
        """One for each role and model."""
        return list(self._estimates.values())

    def tally(self, estimate: "Estimate") -> None:
        key = (estimate.role, estimate.spec)
        self._estimates[key] = self._estimates[key] + estimate if key in self._estimates else estimate

    def caveat(self, message: str) -> None:
        """Warn now, and keep the warning for the report."""
        if message not in self.notes:
            self.notes.append(message)
            progress.warn(message)
            if self.on_caveat:
                self.on_caveat()

    def _channel(self, role: Role, model: RoleSettings) -> "Channel":
        from cardproof.pipeline.sending import Channel

        key = f"{role} {model!r}"
        if key not in self._channels:
            self._channels[key] = Channel(self, role, model)
        return self._channels[key]
