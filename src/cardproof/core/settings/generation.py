"""How new seeds are generated."""

from cardproof.core.settings.section import Section


class GenerationSettings(Section):
    pass


FLAGS: dict[str, str] = {}
