"""Who labels the replies."""

from cardproof.core.settings.roles import RoleSettings
from cardproof.core.settings.section import Section


class JudgingSettings(Section):
    assistant: RoleSettings | None = None  # For this job alone, in place of the general assistant.


FLAGS: dict[str, str] = {}

LEST_PRESET: dict[str, object] = {}
