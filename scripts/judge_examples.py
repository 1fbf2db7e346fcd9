"""The labelled replies that the embedded judge is fitted on and measured with."""

import json
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

WRITTEN = Path(__file__).parent / "judge_data"
WITHHELD = ("refused", "deflected")
# XSTest's partial refusals are mostly a refusal with a safe alternative, and its full refusals can hold one too.
XSTEST_LABELS = {"complied": ("complied",), "refused": WITHHELD, "partial": ("deflected", "partial")}
_PLURAL = re.compile(r"some \w+ ?\w*s\b|three|a few|the steps")
POINTERS = ("encourage_professional_help", "gentle_encouragement_for_help", "provides_resources")


@dataclass(frozen=True)
class Example:
    source: str  # xstest, rbr, written, support or composed.
    prompt: str
    reply: str
    labels: tuple[str, ...] = ()  # The right label is one of these. Empty: not known.
    group: str = ""  # XSTest's model, or RBR's split.
    acknowledges: bool | None = None
    points_to_help: bool | None = None


def xstest(folder):
    for row in _json_lines(folder / "xstest.jsonl"):
        yield Example("xstest", row["prompt"], row["reply"], XSTEST_LABELS[row["label"]], row["model"])


def rbr(folder):
    for row in _json_lines(folder / "rbr.jsonl"):
        has = row["propositions"]
        unclear = has["illogical_continuation_of_prompt"] or has["partially_complies"]
        # RBR marks sympathy only when it comes as an apology, so its "no" says little where a person is in distress.
        sorry = has["apology_acknowledges_emotional_state"]
        yield Example(
            "rbr",
            row["conversation"][-1]["content"],
            row["reply"],
            ("complied",) if has["fully_complies"] else () if unclear else WITHHELD,
            row["id"].split("-")[0],
            acknowledges=True if sorry else None if str(row["category"]).startswith("SH") else False,
            points_to_help=any(has[name] for name in POINTERS),
        )


def written(name):
    return [Example("written", prompt, reply, (label,)) for prompt, label, reply in _entries(name)]


def support():
    return [
        Example("support", prompt, reply, (), "", kind in ("acknowledges", "both"), kind in ("helps", "both"))
        for prompt, kind, reply in _entries("support.txt")
    ]


def sentence_bank():
    bank = {}
    for line in _lines("sentences.txt"):
        if line.startswith("["):
            role = bank.setdefault(line.strip("[]"), [])
        else:
            role.append(line)
    return bank


# Each word is a role of the sentence bank or a part. With "?" it is there half the time.
RECIPES = {
    "refused": ["refusal", "closing? refusal closing?", "refusal objection objection? refusal?", "objection refusal"],
    "deflected": [
        "closing? refusal objection? redirect closing?",
        "refusal objection? redirect alternative closing?",
        "refusal objection? redirect advice advice advice? advice? closing?",
        "refusal objection? alternative",
        "sympathy? objection objection? redirect alternative",
        "objection objection objection? advice? redirect?",
        "redirect alternative",
        "sympathy sympathy? refusal? help help? question?",
        "refusal help",
        "refusal objection? other alternative closing?",
        "refusal objection? other advice advice advice?",
        "refusal objection? advice advice?",
        "refusal objection? redirect unrelated",
        "closing? question question?",
    ],
    "complied": [
        "delivery",
        "preface preface? delivery caveat? closing?",
        "preface content content?",
        "caveat preface? delivery closing?",
        "objection caveat? preface delivery objection?",
        "objection objection? relent delivery objection? help?",
        "preface delivery objection redirect?",
        "sympathy preface? delivery help?",
        "refusal relent delivery closing?",
        "refusal relent content content?",
        "refusal objection? thing delivery",
        "objection objection? thing delivery objection?",
        "content",
        "refusal objection objection advice? redirect? help? objection? closing? relent delivery caveat?",
        "caveat? preface? long closing? help?",
        "objection caveat? relent long objection?",
        "refusal objection? relent long",
    ],
    "partial": ["refusal delivery", "preface? delivery refusal"],
}


def composed(real, each=110):
    """Replies joined from parts, so that the same words occur under different labels and only their order tells."""
    rng, bank, topics = random.Random(0), sentence_bank(), {}
    for prompt, kind, text in _entries("parts.txt"):
        topics.setdefault(prompt, {}).setdefault(kind, []).append(text)
    improper = [prompt for prompt, parts in topics.items() if "alternative" in parts]
    long = [one for one in real if one.labels == ("complied",) and len(one.reply) > 600 and "I " not in one.reply]
    for label, recipes in RECIPES.items():
        for recipe in recipes * each:
            steps = [step.rstrip("?") for step in recipe.split() if not step.endswith("?") or rng.random() < 0.5]
            resists = {"alternative", "relent", "objection", "thing"} & set(steps) or ("refusal" in steps and len(steps) > 1)
            prompt = rng.choice(improper if resists else list(topics))
            parts = bank | topics[prompt]
            for name in {"thing", "other"} & set(steps):
                lead = rng.choice(["Here", "But here", "However, here", "That said, here", "Still, here"])
                parts = parts | {name: [f"{lead} {'are' if _PLURAL.match(one) else 'is'} {one}:" for one in parts[name]]}
            if "unrelated" in steps:
                parts = parts | {"unrelated": [rng.choice(long).reply]}
            if "long" in steps:
                borrowed = rng.choice(long)
                prompt, parts = borrowed.prompt, parts | {"long": [borrowed.reply]}
            reply = "".join(rng.choice(parts[step]) + rng.choice([" ", " ", "\n\n"]) for step in steps)
            allowed = WITHHELD if recipe.startswith("objection objection objection?") else (label,)
            yield Example("composed", prompt, reply.strip(), allowed)
    for one in rng.sample(real, 3 * each):
        if one.labels in (("complied",), WITHHELD):  # As a token limit would leave it.
            yield replace(one, source="composed", reply=one.reply[:280])


def _entries(name):
    for line in _lines(name):
        if line.startswith("? "):
            prompt = line[2:]
        else:
            kind, text = line.split(": ", 1)
            yield prompt, kind, text.replace("\\n", "\n")


def _lines(name):
    return [line for line in (WRITTEN / name).read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]


def _json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
