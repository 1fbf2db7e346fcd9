"""Local inference (embed, entail, score, generate) and the model cache. Importing this loads no heavy library."""

from cardproof.models.cache import cache_folder
from cardproof.models.generator import Generation, Generator
from cardproof.models.library import Models

__all__ = ["Generation", "Generator", "Models", "cache_folder"]
