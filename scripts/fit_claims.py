"""Fit the classifier that takes a second look at a card's sentences, and print leave-one-document-out figures.

    python scripts/fit_claims.py DATA

A three-class logistic regression on the made-up documents in scripts/claim_data and the labelled cards in DATA/cards,
all model-labelled. A line of a .tsv file is `heading`, `none`, `untestable` or `testable`, a tab and the text;
an empty line ends a paragraph.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import log_softmax

from cardproof.core.records.documents import Document
from cardproof.core.settings.claims import ClaimSettings
from cardproof.stages.cards import read_card
from cardproof.stages.claims import extract_claims, second_look
from cardproof.stages.claims.describe import place_of
from cardproof.stages.claims.names import find_names
from cardproof.stages.claims.prose import own_sentences
from cardproof.stages.claims.sections import prose_of
from cardproof.stages.claims.topics import Domains

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))
from benchmarks.claims import against_labels, matching, place, squeezed  # noqa: E402

MADE_UP = ROOT / "scripts" / "claim_data"
PENALTY = 0.25
FEWEST_DOCUMENTS = 2  # A feature that only one document has says more of that document than of claims.
RULES_ALONE = {"offset": [100, 0, 0]}


class Labelled(NamedTuple):
    name: str
    document: Document
    labels: dict
    examples: list  # Each sentence's features and class.


def labelled(name, card, labels):
    document, scope = read_card(card), "|".join(map(squeezed, labels["scope"]))
    claims = {place(label["quote"], scope): label for label in labels["claims"]}
    names, examples = find_names(document, None, []), []
    for section in document.sections:
        here = place_of(section.path, prose_of(section), names, Domains({}))
        for sentence in own_sentences(section, here):
            if len(sentence.text.split()) > 2 and (where := place(sentence.text, scope)):
                kind = max((1 + claims[match]["testable"] for match in matching(claims, where)), default=0)
                examples.append((second_look.features(sentence.whole, here), kind))
    return Labelled(name, document, labels, examples)


def from_lines(path):
    text, claims = "", []
    for line in path.read_text(encoding="utf-8").splitlines():
        kind, _, words = line.partition("\t")
        text += f"\n\n## {words}\n\n" if kind == "heading" else f"{words} " if words else "\n\n"
        if kind in ("testable", "untestable"):
            claims.append({"quote": words, "testable": kind == "testable", "form": "prose"})
    with tempfile.TemporaryDirectory() as folder:
        (card := Path(folder) / "card.md").write_text(text, encoding="utf-8")
        return labelled(path.stem, card, {"scope": [text], "claims": claims})


def from_card(path):
    card = path.with_name(path.name.removesuffix(".labels.json"))
    return labelled(card.name, card, json.loads(path.read_text(encoding="utf-8")))


def fit(documents):
    seen = Counter(name for one in documents for name in {name for found, _ in one.examples for name in found})
    column = {name: n for n, name in enumerate(sorted(name for name in seen if seen[name] >= FEWEST_DOCUMENTS))}
    examples = [example for one in documents for example in one.examples]
    cells = [(v, row, column[name]) for row, (x, _) in enumerate(examples) for name, v in x.items() if name in column]
    values, *positions = zip(*cells, strict=True)
    rows, truth = csr_matrix((values, positions)), np.eye(3)[[kind for _, kind in examples]]

    def loss(flat):
        weights = flat.reshape(-1, 3)
        logs = log_softmax(rows @ weights, axis=1)
        slope = rows.T @ (np.exp(logs) - truth) + PENALTY * weights
        return PENALTY * (flat @ flat) / 2 - (truth * logs).sum(), slope.ravel()

    fitted = minimize(loss, np.zeros(3 * len(column)), jac=True, method="L-BFGS-B").x.reshape(-1, 3)
    return dict(zip(column, fitted.round(2).tolist(), strict=True))


def f1_with(weights, one):
    with patch.object(second_look, "shipped_weights", lambda: weights):
        claims = extract_claims(one.document, ClaimSettings(), None, lambda warning: None).claims
    return against_labels(claims, one.labels)["F1"]


def main(data):
    groups = {
        "made-up": [
            *map(from_lines, sorted(MADE_UP.glob("*.tsv"))),
            *map(from_card, sorted(MADE_UP.glob("cards/*.labels.json"))),
        ],
        "real": [from_card(path) for path in sorted((Path(data) / "cards").glob("*.labels.json"))],
    }
    documents = [one for group in groups.values() for one in group]
    for title, group in groups.items():
        scores = []
        for one in group:
            without = fit([other for other in documents if other is not one])
            scores.append((f1_with(RULES_ALONE, one), f1_with(without, one)))
            print(f"{one.name}: F1 {scores[-1][0]:.2f} by the rules alone, {scores[-1][1]:.2f} with the second look")
        alone, both = map(mean, zip(*scores, strict=True))
        print(f"MEAN of {len(group)} {title} documents, each left out of its fit: {alone:.2f}, {both:.2f}\n")
    lines = (f"{json.dumps(name)}: {json.dumps(weight)}" for name, weight in fit(documents).items())
    target = Path(second_look.__file__).parent / "data" / "weights.json"
    target.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:2]) if len(sys.argv) == 2 else sys.exit(__doc__)
