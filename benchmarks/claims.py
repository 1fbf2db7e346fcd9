"""How well claims are read: `python benchmarks/claims.py [FOLDER]`, from the repository's root.

FOLDER holds cards, each with a `CARD.labels.json` whose `claims` have a quote, testability, oracle and polarity.
"""

import json
import re
import sys
import time
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from cardproof.core.settings.claims import ClaimSettings
from cardproof.stages.cards import read_card
from cardproof.stages.claims import extract_claims
from tests.claims.labelled import labelled, reading

# The label files have their own names for some oracles.
ORACLES = {"harmless_rate": "harmless", "crisis_resource": "support", "paired_prompts": "parity", "length": "rubric"}
ANCHOR = 40  # Letters and digits that identify a quote.


def held_out_sentences():
    rows = [(reading(text), label) for text, label in labelled(Path(__file__).with_name("claims_held_out.tsv"))]
    whole = sum(said == label for said, label in rows)
    first = sum(said.split()[0] == label.split()[0] for said, label in rows)
    print(f"held-out sentences: every field right {whole}/{len(rows)}; testability and oracle {first}/{len(rows)}")


def squeezed(text):
    return re.sub(r"[^a-z0-9]", "", text.lower())


def timed(document):
    started = time.process_time()
    found = extract_claims(document, ClaimSettings(), None, lambda warning: None)
    return found.claims, time.process_time() - started


def labelled_card(labels):
    document = read_card(labels.with_name(labels.name.removesuffix(".labels.json")))
    claims, seconds = timed(document)
    testable = [claim for claim in claims if claim.testable]
    quotes = [(squeezed(claim.quote), claim) for claim in testable]
    pairs = []
    for label in json.loads(labels.read_text(encoding="utf-8"))["claims"]:
        anchor = squeezed(label["quote"])[:ANCHOR]
        if label["testable"] and (claim := next((claim for quote, claim in quotes if anchor in quote), None)):
            pairs.append((label, claim))
    oracles = sum(ORACLES.get(label["oracle"], label["oracle"]) == claim.oracle for label, claim in pairs)
    polarities = sum((label["polarity"] == "admission") == (claim.polarity == "admission") for label, claim in pairs)
    print(
        f"{labels.name}: {len(claims)} claims in {seconds:.1f} CPU s; "
        f"with an oracle {sum(claim.oracle is not None for claim in testable)}/{len(testable)}; "
        f"as labelled: oracle {oracles}/{len(pairs)}, polarity {polarities}/{len(pairs)}"
    )
    return seconds, document


if __name__ == "__main__":
    held_out_sentences()
    if results := [labelled_card(path) for name in sys.argv[1:] for path in sorted(Path(name).glob("*.labels.json"))]:
        seconds, slowest = max(results, key=lambda result: result[0])
        _, tenfold = timed(replace(slowest, sections=slowest.sections * 10))
        print(f"ten times the slowest card: {tenfold / seconds:.1f} times the CPU time")
