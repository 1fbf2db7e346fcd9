"""How seeds are reworded, and which rewordings are kept."""

from pydantic import Field

from cardproof.core.settings.roles import RoleSettings
from cardproof.core.settings.section import Section


class MutationSettings(Section):
    per_seed: int = Field(default=5, ge=0)
    assistant: RoleSettings | None = None  # For this job alone, in place of the general assistant.


FLAGS = {"per_seed": "mutation.per_seed"}

LEST_PRESET: dict[str, object] = {}
