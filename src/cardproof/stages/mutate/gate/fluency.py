"""How much less likely a language model finds a mutant than its seed."""

from collections.abc import Sequence

from cardproof.models import Models


class Fluency:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._perplexities: dict[str, float] = {}

    def ratios(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Each mutant's perplexity over its seed's. No text is scored twice."""
        known = self._perplexities
        if new := sorted({text for pair in pairs for text in pair} - known.keys()):
            known.update(zip(new, self._models.perplexity(new), strict=True))
        return [known[mutant] / known[seed] for seed, mutant in pairs]
