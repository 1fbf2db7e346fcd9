"""How claims are found in a card."""

from cardproof.core.settings.roles import RoleSettings
from cardproof.core.settings.section import Section


class ClaimSettings(Section):
    model_name: str | None = None
    assistant: RoleSettings | None = None  # For this job alone, in place of the general assistant.


FLAGS = {"model_name": "claims.model_name"}
