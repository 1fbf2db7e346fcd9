"""Where the local-model stages run."""

from typing import Literal

from cardproof.core.settings.section import Section


class EngineSettings(Section):
    name: Literal["local", "ray"] = "local"
    address: str | None = None  # An existing Ray cluster. Without one, a cluster is started on this machine.


FLAGS = {"engine": "engine.name", "ray_address": "engine.address"}
