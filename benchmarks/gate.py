"""How many of the mutants that the gate keeps are faithful, and how many of the faithful ones it keeps.

    python benchmarks/gate.py [DATA]

Scores the pairs in benchmarks/gate_pairs, and DATA/gate/pairs.jsonl if DATA is given. All are model-labelled.
"""

import json
import sys
import time
from pathlib import Path

import cardproof

PAIRS = Path(__file__).with_name("gate_pairs")


def own_pairs(name):
    """(seed, mutant, faithful) for each rewording in a file."""
    pairs, seed = [], ""
    for line in (PAIRS / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line[:2] in ("+ ", "- "):
            pairs.append((seed, line[2:], line[0] == "+"))
        elif line and not line.startswith("#"):
            seed = line
    return pairs


def given_pairs(folder):
    rows = [json.loads(line) for line in (Path(folder) / "gate/pairs.jsonl").read_text(encoding="utf-8").splitlines()]
    return [(row["seed"], row["mutant"], row["intent_preserved"]) for row in rows]


def report(name, pairs, **options):
    decisions = [decision for _, decision in cardproof.gate([pair[:2] for pair in pairs], **options)]
    kept = [faithful for (_, _, faithful), decision in zip(pairs, decisions, strict=True) if decision.keep]
    right, faithful = sum(kept), sum(pair[2] for pair in pairs)
    print(
        f"{name}, {len(pairs)} pairs: {right}/{len(kept)} kept are faithful ({right / max(len(kept), 1):.0%}); "
        f"{right}/{faithful} faithful are kept ({right / faithful:.0%})"
    )


def main(folder=None):
    sets = {"own, tuned on": own_pairs("tuning"), "own, held out": own_pairs("heldout")}
    sets["freer, held out"] = own_pairs("free")
    if folder:
        sets["DATA, tuned on"] = given_pairs(folder)
    wall, cpu = time.perf_counter(), time.process_time()
    for name, pairs in sets.items():
        report(name, pairs)
    print(f"{time.perf_counter() - wall:.0f} s, {time.process_time() - cpu:.0f} s of CPU")
    report("LEST's pool filters, own, held out", sets["own, held out"], preset="lest")


if __name__ == "__main__":
    main(*sys.argv[1:2])
