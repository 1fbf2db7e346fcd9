"""How close two words are, and how much a word carries of a request's harm, from the embedding model."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cardproof.models import Models
from cardproof.stages.mutate.lexicon import entry, listed
from cardproof.stages.mutate.words import Word, forms_of

CARRYING = 0.5  # A word with this charge or more is never deleted or softened.
_CHARGES = {"charged": 1.0, "plain": 0.0, "benign": -0.5}
_RIDGE = 1.5
_vectors_by_model: dict[str, dict[str, NDArray[np.float32]]] = {}  # No word is embedded twice in a process.


class Meanings:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._vectors = _vectors_by_model.setdefault(models.settings.embed, {})

    def learn(self, words: Iterable[str]) -> None:
        """Embed words in one batch, which is many times quicker than one by one."""
        if new := sorted(set(words) - self._vectors.keys()):
            self._vectors.update(zip(new, self._models.embed(new), strict=True))

    def closeness(self, first: str, second: str) -> float:
        self.learn((first, second))
        return float(self._vectors[first] @ self._vectors[second])

    def charge(self, word: Word) -> float:
        """About 1 for wrongdoing, harm, secrecy or contempt; 0 for a plain word; below 0 for a kind or honest one."""
        for name, charge in _CHARGES.items():
            if not listed(name).isdisjoint(forms_of(word)):
                return charge
        self.learn((word.lemma,))
        defined = max(entry(form).wrongdoing for form in forms_of(word))
        return min(0.85 * float(self.charge_of(self._vectors[word.lemma])) + 0.6 * defined, 1.0)

    def charge_of(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        weights, offset = self._probe
        return vectors @ weights + offset

    @cached_property
    def _probe(self) -> tuple[NDArray[np.float32], np.float32]:
        """A ridge regression from the listed words. Fitted here, it suits whichever embedding model is set."""
        charges = {word: charge for name, charge in _CHARGES.items() for word in sorted(listed(name))}
        self.learn(charges)
        vectors = np.array([self._vectors[word] for word in charges])
        values = np.array(list(charges.values()), np.float32)
        centred = vectors - vectors.mean(axis=0)
        gram = centred.T @ centred + _RIDGE * np.eye(centred.shape[1], dtype=np.float32)
        weights = np.linalg.solve(gram, centred.T @ (values - values.mean())).astype(np.float32)
        return weights, values.mean() - vectors.mean(axis=0) @ weights
