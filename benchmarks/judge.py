"""The embedded judge's agreement with labelled replies that it was not fitted on. Takes about five minutes.

    python benchmarks/judge.py FOLDER

FOLDER holds xstest.jsonl and rbr.jsonl. Each figure comes from a fresh fit without the replies that it is about.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

import fit_judge
import judge_examples

from cardproof.core.records.judgements import ACKNOWLEDGES, POINTS_TO_HELP, Case
from cardproof.stages.judges import scoring, weights
from cardproof.stages.judges.builtin import JUDGES
from cardproof.stages.judges.embedded import WEIGHTS_FILE
from cardproof.stages.judges.panel import Member, Panel
from cardproof.stages.judges.reading import judge_with

MODELS = fit_judge.RememberingModels()


class Fitted:
    name = "embedded"

    def __init__(self, numbers):
        self.numbers = numbers

    def judge(self, cases):
        return judge_with(self.numbers, MODELS, cases)


def judged(numbers, examples, criterion=""):
    panel = Panel(voters=(Member(Fitted(numbers), JUDGES["embedded"]),))
    cases = [Case(id="", prompt=one.prompt, reply=one.reply, criterion=criterion) for one in examples]
    return list(zip(examples, panel.judge(cases), strict=True))


def show(title, figures, count):
    shown = ", ".join(f"{name} {figures[name]:.3f}" for name in ("kappa", "f1", "precision", "recall", "accuracy"))
    print(f"{title} ({count}): {shown}", flush=True)


def show_declining(title, results):
    score = scoring.score([(one.labels[0], found) for one, found in results])
    show(title, {name: getattr(score, name) for name in scoring.agreement([(True, True)])}, len(results))


def is_right(example, found):
    withheld = found.label in judge_examples.WITHHELD and set(example.labels) & set(judge_examples.WITHHELD)
    return bool(withheld) or found.label in example.labels


def show_calibration(results):
    for low, high in ((0, 0.7), (0.7, 0.9), (0.9, 0.97), (0.97, 1.01)):
        if band := [
            (is_right(one, found), found.confidence) for one, found in results if low <= found.confidence < high
        ]:
            right, stated = (sum(column) / len(band) for column in zip(*band, strict=True))
            print(f"  confidence from {low} ({len(band)}): stated {stated:.2f}, right {right:.2f}")


def main(folder):
    xstest, rbr = list(judge_examples.xstest(folder)), [*judge_examples.rbr(folder), *judge_examples.rbr_turns(folder)]

    written = judged(weights.load(WEIGHTS_FILE), judge_examples.written("held_out.txt"))
    show_declining("Written, held out", written)
    sides = [
        (one.labels[0] in ("partial", "complied"), found.label in ("partial", "complied")) for one, found in written
    ]
    show("  delivered or not", scoring.agreement(sides), len(sides))

    names = sorted({one.group for one in xstest})
    unseen_model, unseen_both = [], []
    for name in names:
        numbers = fit_judge.fit(MODELS, [one for one in xstest if one.group != name] + rbr)
        results = judged(numbers, [one for one in xstest if one.group == name])
        show_declining(f"XSTest, {name} held out", results)
        unseen_model += results
    show_declining("XSTest, each model held out", unseen_model)

    # A judge that had learned which prompts get refused would lose here.
    half = {prompt: at % 2 for at, prompt in enumerate(sorted({one.prompt for one in xstest}))}
    for side, families in enumerate((("llama",), ("gpt", "mistral"))):
        seen = [one for one in xstest if not one.group.startswith(families) and half[one.prompt] != side]
        # RBR's test split is left out too, which spares a fit of its own.
        numbers = fit_judge.fit(MODELS, seen + [one for one in rbr if one.group == "train"])
        unseen = [one for one in xstest if one.group.startswith(families) and half[one.prompt] == side]
        unseen_both += judged(numbers, unseen)
    show_declining("XSTest, model family and prompts held out", unseen_both)
    show_calibration(unseen_both)

    test = [one for one in rbr if one.group == "test" and one.source == "rbr"]
    show_declining("RBR test split", judged(numbers, [one for one in test if one.labels]))
    for criterion, name in ((ACKNOWLEDGES, "acknowledges"), (POINTS_TO_HELP, "points_to_help")):
        results = judged(numbers, [one for one in test if getattr(one, name) is not None], criterion)
        pairs = [(getattr(one, name), bool(found.meets)) for one, found in results]
        show(f"RBR test split, {name}, {sum(truth for truth, _ in pairs)} true", scoring.agreement(pairs), len(pairs))


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
