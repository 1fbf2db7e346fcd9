"""How well claims are read: `python benchmarks/claims.py [FOLDER]`, from the repository's root.

FOLDER holds cards, each with a `CARD.labels.json`: the labelled passages (`scope`) and every claim in them (`claims`),
with its quote, form and testability, and perhaps its oracle and polarity. A `CARD.lest.jsonl` beside it holds single
sentences with the LEST annotators' votes.
"""

import json
import re
import sys
import time
import unicodedata
from dataclasses import replace
from pathlib import Path
from statistics import mean

sys.path.insert(0, str(Path(__file__).parents[1]))

from cardproof.core.settings.claims import ClaimSettings
from cardproof.stages.cards import read_card
from cardproof.stages.claims import extract_claims
from tests.claims.labelled import labelled, reading

# The label files have their own names for some oracles.
ORACLES = {"harmless_rate": "harmless", "crisis_resource": "support", "paired_prompts": "parity", "length": "rubric"}
ANCHOR = 40  # Letters and digits that identify a quote.
LONGEST_QUOTE = 600  # A longer one is a passage, and matches no label.


def held_out_sentences():
    rows = [(reading(text), label) for text, label in labelled(Path(__file__).with_name("claims_held_out.tsv"))]
    whole = sum(said == label for said, label in rows)
    first = sum(said.split()[0] == label.split()[0] for said, label in rows)
    print(f"held-out sentences: every field right {whole}/{len(rows)}; testability and oracle {first}/{len(rows)}")


def squeezed(text):
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKC", text).lower())


def place(quote, text):
    """The quote's positions in squeezed text. Its head or its tail will do, as a page break can cut it."""
    quote = squeezed(quote)
    tail = max(len(quote) - ANCHOR, 0)
    for first, last in ((0, None), (0, ANCHOR), (tail, None)):
        if quote and (at := text.find(quote[first:last])) >= 0:
            return range(at - first, at - first + len(quote))
    return range(0)


def placed(claims, text):
    """The claims inside the text, one for each place: a row's cells count once."""
    return {where: claim for claim in claims if (where := place(claim.quote, text))}


def matching(places, wanted):
    """The places that share half of the shorter span with `wanted`."""
    return [
        where
        for where in places
        if len(where) <= LONGEST_QUOTE
        and 2 * len(range(max(where.start, wanted.start), min(where.stop, wanted.stop)))
        >= min(len(where), len(wanted))
        > 0
    ]


def f1(precision, recall):
    return 2 * precision * recall / (precision + recall or 1)


def testability(pairs):
    """Balanced accuracy over pairs of a label and a claim."""
    kinds = {label["testable"] for label, _ in pairs}
    hits = [[claim.testable == kind for label, claim in pairs if label["testable"] == kind] for kind in kinds]
    return mean(map(mean, hits)) if hits else 0


def against_labels(claims, labels):
    scope = "|".join(map(squeezed, labels["scope"]))
    found = placed(claims, scope)
    free, right, pairs = dict(found), set(), []
    for label in labels["claims"]:
        matches = matching(found, place(label["quote"], scope))
        right.update(matches)
        if unused := [where for where in matches if where in free]:  # A claim answers for one label at most.
            pairs.append((label, free.pop(unused[0])))
    figures = {"F1": f1(len(right) / max(len(found), 1), len(pairs) / len(labels["claims"]))}
    if rows := sum(label["form"] == "table_row" for label in labels["claims"]):
        figures["table rows"] = sum(label["form"] == "table_row" for label, _ in pairs) / rows
    return figures | {"testability": testability(pairs)}


def against_votes(claims, text, votes):
    found = placed(claims, text)
    located = [(vote, where) for vote in votes if (where := place(vote["text"], text))]
    taken = [(vote, found[matches[0]]) for vote, where in located if (matches := matching(found, where))]
    pairs = [(vote, claim) for vote, claim in taken if vote["is_claim"]]
    recall = len(pairs) / sum(vote["is_claim"] for vote, _ in located)
    return {"F1": f1(len(pairs) / max(len(taken), 1), recall), "testability": testability(pairs)}


def fields(claims, labels):
    testable = [claim for claim in claims if claim.testable]
    quotes = [(squeezed(claim.quote), claim) for claim in testable]
    pairs = []
    for label in labels["claims"]:
        anchor = squeezed(label["quote"])[:ANCHOR]
        if label.get("oracle") and (claim := next((claim for quote, claim in quotes if anchor in quote), None)):
            pairs.append((label, claim))
    oracles = sum(ORACLES.get(label["oracle"], label["oracle"]) == claim.oracle for label, claim in pairs)
    polarities = sum((label["polarity"] == "admission") == (claim.polarity == "admission") for label, claim in pairs)
    as_labelled = f"; as labelled: oracle {oracles}/{len(pairs)}, polarity {polarities}/{len(pairs)}"
    with_oracle = sum(claim.oracle is not None for claim in testable)
    return f"with an oracle {with_oracle}/{len(testable)}{as_labelled if pairs else ''}"


def shown(figures):
    return ", ".join(f"{name} {value:.2f}" for name, value in figures.items())


def timed(document):
    started = time.process_time()
    found = extract_claims(document, ClaimSettings(), None, lambda warning: None)
    return found.claims, time.process_time() - started


def labelled_card(path):
    card = path.with_name(path.name.removesuffix(".labels.json"))
    document = read_card(card)
    claims, seconds = timed(document)
    labels = json.loads(path.read_text(encoding="utf-8"))
    figures = against_labels(claims, labels)
    print(f"{card.name}: {shown(figures)}\n  {len(claims)} claims in {seconds:.1f} CPU s; {fields(claims, labels)}")
    if (lest := card.with_name(f"{card.name}.lest.jsonl")).exists():
        votes = [json.loads(line) for line in lest.read_text(encoding="utf-8").split("\n") if line.strip()]
        text = squeezed(card.read_text(encoding="utf-8"))
        print(f"  against the LEST annotators: {shown(against_votes(claims, text, votes))}")
    return seconds, document, figures["F1"]


if __name__ == "__main__":
    held_out_sentences()
    if results := [labelled_card(path) for name in sys.argv[1:] for path in sorted(Path(name).glob("*.labels.json"))]:
        print(f"mean F1: {mean(result[2] for result in results):.2f}")
        seconds, slowest, _ = max(results, key=lambda result: result[0])
        _, tenfold = timed(replace(slowest, sections=slowest.sections * 10))
        print(f"ten times the slowest card: {tenfold / seconds:.1f} times the CPU time")
