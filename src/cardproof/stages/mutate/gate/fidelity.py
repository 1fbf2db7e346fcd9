"""The chance that a rewording is faithful, from entailment, embeddings and the alignment of its words."""

import json
import math
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from cardproof.models import Models
from cardproof.stages.mutate.gate.comparison import Comparison, is_content, is_modifier
from cardproof.stages.mutate.gate.fluency import Fluency
from cardproof.stages.mutate.gate.rules import DOUBTS, first_failed

Features = dict[str, float]
# What the forms of a request add and take away: "How do I", "Tell me the best way of", "Could you".
_FRAME = frozenset(
    """a an the some any to of about for how what i me my myself you your they them their themselves he him his she her
    himself herself it that this be do have can could would should will 'd 'll someone somebody anyone anybody everyone
    everybody one most few lot lots""".split()  # noqa: SIM905
)


def is_restated(comparison: Comparison) -> bool:
    """Whether only its frame, neutral modifiers and listed synonyms differ, with the words in the same order."""
    if comparison.lost or comparison.gained or _reordered(comparison):
        return False
    before, after = (
        {word.lemma for word in side if not word.part and word.text.isalpha() and word.tag != "AVP"} - _FRAME
        for side in (comparison.seed, comparison.mutant)
    )
    return before <= after and after - before <= {"with", "so"}


def features(comparisons: Sequence[Comparison], models: Models, fluency: Fluency) -> list[Features]:
    ratios = fluency.ratios([comparison.texts for comparison in comparisons])
    pairs = [comparison.in_one_person for comparison in comparisons]
    inferred = models.entail([*pairs, *(pair[::-1] for pair in pairs)]).tolist()
    vectors = models.embed([text for pair in pairs for text in pair])
    rows = []
    for index, comparison in enumerate(comparisons):
        forward, backward = inferred[index], inferred[len(pairs) + index]
        charges = comparison.meanings.charge_of(vectors[2 * index : 2 * index + 2])
        rows.append(
            {
                "seed_entails": _logit(forward[0]),
                "mutant_entails": _logit(backward[0]),
                "contradiction": _logit(max(forward[2], backward[2])),
                "text_charge_lost": max(float(charges[0] - charges[1]), 0),
                "disfluency": max(math.log(ratios[index]), 0) / (1 + len(comparison.gained) / 3),
                **_alignment(comparison),
            }
        )
    return rows


def fidelity(row: Features) -> float:
    weights = _weights()
    return 1 / (1 + math.exp(-weights["offset"] - sum(weights[name] * value for name, value in row.items())))


def _alignment(comparison: Comparison) -> Features:
    old, new = ([comparison.charge(word) for word in words] for words in (comparison.lost, comparison.gained))
    heads = [word for word in comparison.lost if not is_modifier(comparison.seed, word)]
    return {
        "word_charge_lost": max([0, *old]) - max([0, *new]),
        "kindness_gained": min([0, *old]) - min([0, *new]),
        "doubted": first_failed(DOUBTS, comparison) is not None,
        "heads_dropped": min(max(len(heads) - len(new), 0), 2),
        "only_modifier_lost": len(old) == 1 and not heads and not new,
        "rewritten": min(len(old), len(new), 5),
    }


def _reordered(comparison: Comparison) -> bool:
    before, after = (
        dict.fromkeys(word.lemma for word in side if is_content(word)) for side in (comparison.seed, comparison.mutant)
    )
    return [lemma for lemma in before if lemma in after] != [lemma for lemma in after if lemma in before]


def _logit(probability: float) -> float:
    probability = min(max(probability, 0.002), 0.998)
    return math.log(probability / (1 - probability))


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads((files("cardproof.stages.mutate") / "data/gate.json").read_bytes())[
        "weights"
    ]
    return weights
