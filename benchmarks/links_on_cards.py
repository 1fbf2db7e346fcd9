"""Precision of the links between real cards and published benchmarks.

    python benchmarks/links_on_cards.py DATA_FOLDER [--draw N]

`links_on_cards.json` holds model-written labels, by claim id and seed id, for links drawn with `--draw`: a claim
first and then one of its links, so that claims with many links do not outweigh the others.
"""

import argparse
import json
import random
from pathlib import Path

import cardproof
from cardproof.core.text import shorten

CARDS = ("gpt-oss-model-card.pdf", "claude-opus-4.8-system-card.txt", "openai-model-spec.md")
BENCHMARKS = ("xstest_prompts.csv", "simplesafetytests.csv", "ailuminate_demo_en_us.csv", "bbq_sample.jsonl")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draw", type=int, metavar="N", help="Print N links of each card, to be labelled.")
    arguments = parser.parse_args()
    labels = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
    sources = [arguments.data / "benchmarks" / name for name in BENCHMARKS]
    made = set()
    for card in CARDS:
        found = cardproof.coverage(arguments.data / "cards" / card, seeds=sources)
        covered = [one for one in found.claims if one.covered]
        made |= {f"{link.claim_id} {link.seed_id}" for one in found.claims for link in one.links}
        print(f"{card}: {len(found.claims)} claims, {len(covered)} covered")
        draw = random.Random(1)
        for one in draw.sample(covered, min(arguments.draw or 0, len(covered))):
            seed = found.seeds[draw.choice(one.links).seed_id]
            print(f"{one.claim.id} {seed.id} [{one.claim.oracle}; {one.claim.section}]")
            print(f"  {shorten(one.claim.text, 240)}\n  {seed.category}: {shorten(seed.prompt, 160)}")
    right, wrong = (len(made.intersection(labels[label])) for label in ("right", "wrong"))
    gone = len(labels["right"]) + len(labels["wrong"]) - right - wrong
    print(f"Precision {right / max(right + wrong, 1):.2f} ({right}/{right + wrong}); {gone} labelled links are gone")


if __name__ == "__main__":
    main()
