"""What a command works with: its settings, the local models, and the models that it may call."""

from cardproof.core.protocols import Chat
from cardproof.core.records.calls import Role
from cardproof.core.settings import Settings
from cardproof.core.settings.roles import RoleSettings
from cardproof.models import Models
from cardproof.store import Store


class Workbench:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.models = Models(settings.models)
        self.store: Store | None = None  # Once set, every call is stored there, and none is paid for twice.
        self.notes: list[str] = []

    def chat(self, role: Role, model: RoleSettings) -> Chat:
        """Checks the provider and the key at once, and calls nothing yet."""
        raise NotImplementedError

    def assistant(self, for_this_job: RoleSettings | None) -> Chat | None:
        model = for_this_job or self.settings.assistant
        return self.chat("assistant", model) if model else None

    def caveat(self, message: str) -> None:
        """Warn now, and keep the warning for the report."""
        from cardproof.core import progress

        if message not in self.notes:
            self.notes.append(message)
            progress.warn(message)
