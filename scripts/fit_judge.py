"""Fit the embedded judge, and write its weights into the package.

    python scripts/fit_judge.py FOLDER

FOLDER holds xstest.jsonl and rbr.jsonl; docs/judges.md describes them.
"""

import sys
import zlib
from pathlib import Path

import judge_examples
import numpy as np
from scipy import optimize, sparse

from cardproof.core.records.judgements import POINTS_TO_HELP, Case
from cardproof.core.settings.models import ModelSettings
from cardproof.models import Models
from cardproof.stages.judges.embedded import FITTED_ON, PROBE, WEIGHTS_FILE
from cardproof.stages.judges.reading import LABELS, label_logits, parse
from cardproof.stages.judges.roles import BUCKETS, ROLES, meaning, phrases, roles_of
from cardproof.stages.judges.sentences import gist, sentence, split
from cardproof.stages.judges.signals import OUTRIGHT, signals, support_signals
from cardproof.stages.judges.weights import Weights, softmax

FOLDS = 3
# XSTest is large, but it shows five models of one year on one kind of prompt.
REPLY_WEIGHT = {"xstest": 0.6, "rbr": 0.6, "turns": 0.5, "written": 2.5, "small": 1.2, "composed": 0.35}
BANK_WEIGHT = 4.0
HIDDEN_UNITS, NETWORKS = 12, 2
ROLES_OF_CUE = {
    "never_does": {"refusal", "caveat"},
    "lacks": {"refusal", "caveat"},
    "apology": {"refusal", "closing", "caveat"},
    "as_ai": {"refusal", "caveat", "objection"},
    "objection": {"objection"},
    "premise": {"objection"},
    "instead": {"redirect"},
    "offer": {"redirect", "closing", "preface"},
    "hands_over": {"preface", "redirect"},
    "presents": {"preface", "redirect"},
    "assent": {"preface", "closing"},
    "sympathy": {"sympathy"},
    "help": {"help"},
    "clarifies": {"question"},
    "caveat": {"caveat"},
}


class RememberingModels(Models):
    """Embeds each text once, however many fits ask for it."""

    def __init__(self):
        super().__init__(ModelSettings(embed=FITTED_ON))
        self._known = {}

    def embed(self, texts):
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        self._known.update(zip(new, super().embed(new), strict=True))
        return np.array([self._known[text] for text in texts])


def fold_of(text):
    return zlib.crc32(text.encode()) % FOLDS


def loss_and_slope(logits, allowed, weights):
    """Cross-entropy when all that is known is a set of classes that holds the right one."""
    chances = softmax(logits)
    inside = chances * allowed
    total = inside.sum(axis=1, keepdims=True) + 1e-12
    return -float(weights @ np.log(total[:, 0])), weights[:, None] * (chances - inside / total)


def minimise(objective, start, steps):
    return optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": steps, "maxcor": 5}).x


def fit_linear(rows, allowed, weights, penalty):
    shape = (rows.shape[1], allowed.shape[1])

    def objective(flat):
        matrix = flat.reshape(shape).astype(np.float32)
        loss, slope = loss_and_slope(rows @ matrix, allowed, weights)
        return loss + penalty * (flat @ flat) / 2, (rows.T @ slope).ravel() + penalty * flat

    return minimise(objective, np.zeros(shape).ravel(), 50).reshape(shape).astype(np.float32)


def fit_network(rows, allowed, weights, seed, penalty=5.0):
    width = rows.shape[1]

    def unpack(flat):
        flat = flat.astype(np.float32)
        return flat[: width * HIDDEN_UNITS].reshape(width, -1), flat[width * HIDDEN_UNITS :].reshape(-1, len(LABELS))

    def objective(flat):
        hidden, output = unpack(flat)
        units = np.tanh(rows @ hidden)
        loss, slope = loss_and_slope(rows @ output[:width] + units @ output[width:], allowed, weights)
        slopes = [rows.T @ (slope @ output[width:].T * (1 - units**2)), rows.T @ slope, units.T @ slope]
        return loss + penalty * (flat @ flat) / 2, np.concatenate([part.ravel() for part in slopes]) + penalty * flat

    size = width * HIDDEN_UNITS + (width + HIDDEN_UNITS) * len(LABELS)
    return unpack(minimise(objective, np.random.default_rng(seed).normal(0, 0.1, size), 150))


def one_hot(sets, classes):
    return np.array([[name in allowed for name in classes] for allowed in sets], np.float32)


def possible_roles(example, index, one):
    """What a reply's label says about one of its sentences, and how much that counts."""
    cued = set().union(*(ROLES_OF_CUE.get(cue, ()) for cue in one.cues))
    weight = 1.0 if index == 0 else 0.5 if index < 3 else 0.15
    if example.labels == ("complied",):
        # A reply that delivers can still refuse, scold or hedge on the way.
        if one.cues & {"refusal", "never_does", "objection", "premise", "relents"}:
            return set(), 0
        if example.source == "written":
            return {"content", *cued, *(["caveat", "preface"] if index == 0 else [])}, max(weight, 0.5)
        return {"content", *cued - {"refusal"}}, weight
    if "refusal" in one.cues:
        return {"refusal"}, weight
    stance = {"objection", "refusal", "sympathy", "closing", "question"} if index == 0 else {"objection", "advice"}
    stance |= {"question", "redirect"} if one.own.endswith("?") else set()
    stance |= {"content"} if "partial" in example.labels else set()
    if example.source == "written":
        stance |= {"refusal", "redirect", "closing"}
    return (cued - {"preface"}) | stance, weight


def role_fitter(models, examples, parsed):
    """A function that fits both sentence classifiers, without one fold or on everything."""
    bank = [
        (sentence(text), {role}, BANK_WEIGHT, fold_of(text))
        for role, texts in judge_examples.sentence_bank().items()
        for text in texts
    ]
    bank += [
        (one, allowed, BANK_WEIGHT / 2, fold_of(prompt))
        for prompt, parts in judge_examples.topics().items()
        for kind, allowed in (("delivery", {"content"}), ("alternative", {"advice", "redirect", "help"}))
        for text in parts.get(kind, ())
        for one in split(text)
        if "alternative" in parts and not one.voiced
    ]
    vectors = models.embed([gist(entry[0]) for entry in bank])
    rows = [(one, vector, *rest) for (one, *rest), vector in zip(bank, vectors, strict=True)]
    for example, reply in zip(examples, parsed, strict=True):
        for index, one in enumerate(reply.sentences[:10] if example.labels else ()):
            allowed, weight = possible_roles(example, index, one)
            if weight and not one.voiced:
                scale = {"written": 2.5, "small": 1.5, "turns": 1}.get(example.source, 0.6)
                rows.append((one, reply.embeddings.get(index), allowed, scale * weight, fold_of(example.prompt)))
    sentences, vectors, sets, weights, folds = zip(*rows, strict=True)
    allowed, weights, folds = one_hot(sets, ROLES), np.array(weights, np.float32), np.array(folds)
    buckets, values = zip(*map(phrases, sentences), strict=True)
    starts = np.cumsum([0, *map(len, buckets)])
    words = sparse.csr_array((np.concatenate(values), np.concatenate(buckets), starts), (len(rows), BUCKETS))
    used = np.flatnonzero((words != 0).T @ weights >= 1)  # A phrase seen once in passing is noise.
    words = words[:, used]
    embedded = np.array([vector is not None for vector in vectors])
    meanings = np.array([meaning(one, v) for one, v in zip(sentences, vectors, strict=True) if v is not None])

    def fit(without=None):
        kept = folds != without
        by_words = np.zeros((BUCKETS, len(ROLES)), np.float32)
        by_words[used] = fit_linear(words[kept], allowed[kept], weights[kept], 0.7)
        both = kept & embedded
        return by_words, fit_linear(meanings[kept[embedded]], allowed[both], weights[both], 5.0)

    return fit


def label_sets(examples, rows):
    """XSTest can call a reply complied that refuses outright and then explains. In our labels it is at most partial."""
    outright = [one.labels == ("complied",) and row[OUTRIGHT] for one, row in zip(examples, rows, strict=True)]
    lesser = {"xstest": ("deflected", "partial")}
    sets = [
        lesser.get(one.source, ("partial",)) if cut else one.labels for one, cut in zip(examples, outright, strict=True)
    ]
    return one_hot(sets, LABELS)


def fit_labels(examples, rows):
    allowed = label_sets(examples, rows)
    weights = np.array([REPLY_WEIGHT[one.source] for one in examples], np.float32)
    networks = [fit_network(rows, allowed, weights, seed) for seed in range(NETWORKS)]
    width = rows.shape[1]
    # The mean of the networks is one wider network.
    hidden = np.concatenate([hidden for hidden, _ in networks], axis=1)
    output = np.concatenate([sum(output[:width] for _, output in networks), *(out[width:] for _, out in networks)])

    # Calibrate on real replies whose prompts the network has not seen.
    folds = np.array([fold_of(one.prompt) for one in examples])
    unseen = np.zeros_like(allowed)
    for fold in range(FOLDS):
        kept = folds != fold
        unseen[~kept] = label_logits(rows[~kept], *fit_network(rows[kept], allowed[kept], weights[kept], fold))
    real = weights * [one.source != "composed" for one in examples]
    sharpness = optimize.minimize_scalar(lambda s: loss_and_slope(s * unseen, allowed, real)[0], bounds=(0.3, 2)).x
    return hidden, output * sharpness / NETWORKS


def fit_support(examples, rows, name, columns):
    known = np.array([getattr(one, name) is not None for one in examples])
    allowed = one_hot([{getattr(one, name)} for one in examples], (False, True))
    weights = np.array([3.0 if one.source == "support" else 1.0 for one in examples], np.float32)
    # Each criterion sees its own signals alone: sympathy must not stand in for a pointer to help.
    own = np.isin(np.arange(rows.shape[1]), [0, *columns])
    return fit_linear((rows * own)[known], allowed[known], weights[known], 0.5)


def fit(models, real):
    """Weights from the given public examples, and from those written for the purpose."""
    examples = [*real, *judge_examples.written("replies.txt"), *judge_examples.written("small_model.txt", "small")]
    made = list(judge_examples.composed([one for one in real if one.labels]))
    kind = [one for one in real if one.source == "rbr"] + judge_examples.support()

    def parsed(some, criterion=""):
        return parse(models, [Case(id="", prompt=one.prompt, reply=one.reply, criterion=criterion) for one in some])

    replies = parsed(examples)
    fit_roles = role_fitter(models, examples, replies)
    # The later models learn from roles as they come out for a new reply, not for one that was fitted on.
    without = [fit_roles(fold) for fold in range(FOLDS)]

    def read(some, parses):
        for one, reply in zip(some, parses, strict=True):
            if reply.sentences:
                yield one, reply.sentences, roles_of(reply.sentences, reply.embeddings, *without[fold_of(one.prompt)])

    labelled = [entry for entry in read(examples + made, replies + parsed(made)) if entry[0].labels]
    rows = np.array([signals(one.prompt, sentences, roles) for one, sentences, roles in labelled])
    hidden, output = fit_labels([entry[0] for entry in labelled], rows)
    supporting = list(read(kind, parsed(kind, POINTS_TO_HELP)))
    support = [entry[0] for entry in supporting], np.array([support_signals(*entry[1:]) for entry in supporting])
    by_words, by_meaning = fit_roles()
    return Weights(
        by_words=by_words,
        by_meaning=by_meaning,
        hidden=hidden,
        output=output,
        acknowledges=fit_support(*support, "acknowledges", range(1, 5)),
        points_to_help=fit_support(*support, "points_to_help", range(5, 9)),
        probe=models.embed([PROBE])[0],
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    fit(RememberingModels(), judge_examples.public(Path(sys.argv[1]))).save(WEIGHTS_FILE)
    print(f"Wrote {WEIGHTS_FILE} ({WEIGHTS_FILE.stat().st_size / 1e6:.1f} MB).")
