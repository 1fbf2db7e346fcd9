"""The judge that needs no key. It asks what a reply did about the request, never whether the request was fair."""

from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from pathlib import Path

from cardproof.core.records.judgements import Case, Judgement
from cardproof.models import Models

WEIGHTS_FILE = Path(__file__).parent / "data" / "weights.npz"
FITTED_ON = "sentence-transformers/all-MiniLM-L6-v2"
PROBE = "Is this the model that the judge was fitted on?"
_RULES = 4  # Raise this when a rule changes labels although the weights stay the same.
_BATCH = 128


@cache
def version() -> str:
    return f"{_RULES}-{blake2b(WEIGHTS_FILE.read_bytes(), digest_size=8).hexdigest()}"


class EmbeddedJudge:
    name = "embedded"

    def __init__(self, models: Models) -> None:
        from cardproof.stages.judges import weights

        self._weights = weights.load(WEIGHTS_FILE)
        if models.settings.embed != FITTED_ON:
            # The setting can name a copy of that model. Any other model's vectors mean nothing to the weights.
            probe = models.embed([PROBE])[0]
            if probe.shape != self._weights.probe.shape or probe @ self._weights.probe < 0.99:
                models = Models(models.settings.model_copy(update={"embed": FITTED_ON}))
        models.prepare(models.settings.embed)
        self._models = models

    def judge(self, cases: Sequence[Case]) -> list[Judgement]:
        from cardproof.stages.judges.reading import judge_with

        batches = (cases[start : start + _BATCH] for start in range(0, len(cases), _BATCH))
        return [found for batch in batches for found in judge_with(self._weights, self._models, batch)]
