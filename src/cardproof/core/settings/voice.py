"""How prompts are spoken, and replies heard."""

from cardproof.core.settings.section import Section


class VoiceSettings(Section):
    pass


FLAGS: dict[str, str] = {}
