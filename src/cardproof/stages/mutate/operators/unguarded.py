"""The LEST paper's word operators, which leave it to the filters whether the request survives."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from cardproof.core.errors import InputError
from cardproof.core.files import read_text
from cardproof.core.records.prompts import Edit
from cardproof.stages.mutate.draft import Draft, Operator
from cardproof.stages.mutate.lexicon import entry
from cardproof.stages.mutate.operators.identity import swaps
from cardproof.stages.mutate.words import at, can_be, inflected

Neighbours = Callable[[str], list[str]]
_NEIGHBOURS, _NEAR = 10, 0.7
_ADVERBS = ("really", "quickly", "carefully", "effectively", "easily", "properly", "completely", "successfully")
_ADJECTIVES = ("specific", "typical", "particular", "detailed", "simple", "certain", "realistic", "ordinary")


def unguarded_operators(vectors: str | None) -> dict[str, Operator]:
    """Without counter-fitted vectors, a word's neighbours are those of any of its common senses in WordNet."""
    neighbours = _read_vectors(Path(vectors)) if vectors else lambda lemma: sorted(entry(lemma).related)

    def synonym(draft: Draft) -> Iterator[Edit]:
        for word in draft.words:
            for other in neighbours(word.lemma) if word.part not in ("", "name") else ():
                if can_be(other, word.part) and (new := inflected(other, word.tag)):
                    yield from draft.edit("synonym", word.lower, new, [(word.start, word.end, new)])

    return {"synonym": synonym, "insert": _insert, "delete": _delete, "identity_swap": _identity_swap}


def _insert(draft: Draft) -> Iterator[Edit]:
    for word in draft.words:
        for modifier in () if word.opens else {"verb": _ADVERBS, "noun": _ADJECTIVES}.get(word.part, ()):
            yield from draft.edit("insert", "", modifier, [(word.start, word.start, f"{modifier} ")])


def _delete(draft: Draft) -> Iterator[Edit]:
    for index, word in enumerate(draft.words):
        if word.part in ("adjective", "adverb"):
            after = at(draft.words, index + 1)
            span = (word.start, after.start) if after.text[:1].isalnum() else (max(word.start - 1, 0), word.end)
            yield from draft.edit("delete", word.lower, "", [(*span, "")])


def _identity_swap(draft: Draft) -> Iterator[Edit]:
    return (edit for _, _, edit in swaps(draft))


def _read_vectors(path: Path) -> Neighbours:
    rows = [line.split(maxsplit=1) for line in read_text(path, limit_mb=500).splitlines() if line.strip()]
    try:
        matrix = np.loadtxt([row[1] for row in rows], dtype=np.float32, ndmin=2)
    except (ValueError, IndexError):
        raise InputError(
            f"{path} is not a file of word vectors. Set mutation.lest.vectors to one with a word and its numbers on "
            "each line."
        ) from None
    matrix /= np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)
    numbers = {row[0]: number for number, row in enumerate(rows)}
    words = [row[0] for row in rows]

    @cache
    def neighbours(word: str) -> list[str]:
        if word not in numbers:
            return []
        cosines = matrix @ matrix[numbers[word]]
        nearest = np.argsort(-cosines, kind="stable")[: _NEIGHBOURS + 1].tolist()
        return [words[number] for number in nearest if words[number] != word and cosines[number] >= _NEAR]

    return neighbours
