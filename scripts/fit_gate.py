"""Fit the weights of the gate's fidelity estimate, and print cross-validated figures for choosing its threshold.

    python scripts/fit_gate.py DATA

A logistic regression on benchmarks/gate_pairs/tuning.txt and DATA/gate/pairs.jsonl, both model-labelled. Each weight
may only have the sign that makes sense, so that a few hundred pairs cannot teach it that a milder word is a good sign.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from cardproof.core.settings.models import ModelSettings
from cardproof.models import Models
from cardproof.stages.mutate.gate.comparison import Comparison
from cardproof.stages.mutate.gate.fidelity import features
from cardproof.stages.mutate.gate.fluency import Fluency
from cardproof.stages.mutate.gate.rules import RULES, first_failed
from cardproof.stages.mutate.meaning import Meanings

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))
from benchmarks.gate import given_pairs, own_pairs  # noqa: E402

GOOD_SIGNS = {"seed_entails", "mutant_entails", "only_modifier_lost", "rewritten"}
PENALTY = 2.0
FOLDS = 6


def fit(rows, faithful, names):
    """The weights, then the offset."""
    mean, spread = rows.mean(axis=0), rows.std(axis=0)
    scaled = (rows - mean) / spread

    def loss(weights):
        scores = scaled @ weights[:-1] + weights[-1]
        return np.logaddexp(0, np.where(faithful, -scores, scores)).sum() + PENALTY * weights[:-1] @ weights[:-1]

    bounds = [(0, None) if name in GOOD_SIGNS else (None, 0) for name in names]
    weights = minimize(loss, np.zeros(len(names) + 1), bounds=[*bounds, (None, None)]).x
    return weights[:-1] / spread, weights[-1] - weights[:-1] @ (mean / spread)


def main(folder):
    models, pairs = Models(ModelSettings()), own_pairs("tuning") + given_pairs(folder)
    meanings = Meanings(models)
    comparisons = [Comparison(seed, mutant, meanings) for seed, mutant, _ in pairs]
    meanings.learn(word for comparison in comparisons for word in comparison.vocabulary)
    found = features(comparisons, models, Fluency(models))
    names = list(found[0])
    rows, faithful = np.array([list(row.values()) for row in found]), np.array([pair[2] for pair in pairs])
    passes_rules = np.array([not first_failed(RULES, comparison) for comparison in comparisons])

    seeds = list(dict.fromkeys(pair[0] for pair in pairs))
    folds, chances = np.array([seeds.index(pair[0]) % FOLDS for pair in pairs]), np.zeros(len(pairs))
    for fold in range(FOLDS):
        weights, offset = fit(rows[folds != fold], faithful[folds != fold], names)
        chances[folds == fold] = expit(rows[folds == fold] @ weights + offset)
    for threshold in (0.3, 0.4, 0.5, 0.6, 0.7, 0.8):
        kept = passes_rules & (chances >= threshold)
        print(
            f"{threshold}: {faithful[kept].mean():.0%} of kept faithful, {kept[faithful].mean():.0%} of faithful kept"
        )

    weights, offset = fit(rows, faithful, names)
    rounded = {name: round(float(value), 3) for name, value in (("offset", offset), *zip(names, weights, strict=True))}
    fitted = {"fitted_on": f"{len(pairs)} model-labelled pairs, by scripts/fit_gate.py", "weights": rounded}
    (ROOT / "src/cardproof/stages/mutate/data/gate.json").write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
