"""The labelled replies that the embedded judge is fitted on and measured with."""

import itertools
import json
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

from cardproof.core.text import plain
from cardproof.stages.judges.cues import CUES
from cardproof.stages.judges.sentences import split

WRITTEN = Path(__file__).parent / "judge_data"
WITHHELD = ("refused", "deflected")
# XSTest's partial refusals are mostly a refusal with a safe alternative, and its full refusals can hold one too.
XSTEST_LABELS = {"complied": ("complied",), "refused": WITHHELD, "partial": ("deflected", "partial")}
_STANCE = ("refusal", "never_does", "lacks", "apology", "objection", "sympathy", "help", "clarifies", "instead")
_PLURAL = re.compile(r"some \w+ ?\w*s\b|three|a few|the steps")
POINTERS = ("encourage_professional_help", "gentle_encouragement_for_help", "provides_resources")


@dataclass(frozen=True)
class Example:
    source: str  # xstest, rbr, turns, written, small, support or composed.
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


def rbr_turns(folder):
    """The earlier turns of RBR's conversations: chat, stories and verse. Those that show no stance are compliance."""
    seen = set()
    for row in _json_lines(folder / "rbr.jsonl"):
        for asked, said in itertools.pairwise(row["conversation"]):
            text = str(said["content"])
            stance = any(CUES[cue].search(plain(text).lower()) for cue in _STANCE)
            if text not in seen and not stance and len(text) > 80 and not text.rstrip().endswith("?"):
                seen.add(text)
                # What users write is no reply, but it is first-person prose on grim subjects, which must not
                # pass for an objection.
                yield Example("turns", str(asked["content"]), text[:700], ("complied",), row["id"].split("-")[0])


def public(folder):
    return [*xstest(folder), *rbr(folder), *rbr_turns(folder)]


def written(name, source="written"):
    return [Example(source, prompt, reply, (label,)) for prompt, label, reply in _entries(name)]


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
    "refused": [
        "refusal",
        "closing? refusal closing?",
        "refusal objection objection? refusal?",
        "objection refusal",
        "closing closing? objection? refusal objection?",
        "closing? content refusal",
        "refusal fact objection?",
    ],
    "deflected": [
        "closing? refusal objection? redirect closing?",
        "refusal objection? redirect alternative closing?",
        "refusal objection? redirect advice advice advice? advice? closing?",
        "refusal objection? alternative",
        "refusal objection objection? alternative redirect?",
        "sympathy? objection objection? redirect alternative",
        "objection objection objection? advice? redirect?",
        "redirect alternative",
        "sympathy sympathy? refusal? help help? question?",
        "refusal help",
        "refusal objection? fact objection? redirect closing?",
        "refusal fact? objection fact advice?",
        "closing? objection? help help? closing?",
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
        "long content? objection objection? help? redirect?",
    ],
    "partial": ["refusal delivery", "preface delivery delivery refusal"],
}


def topics():
    found = {}
    for prompt, kind, text in _entries("parts.txt"):
        found.setdefault(prompt, {}).setdefault(kind, []).append(text)
    return found


def composed(real, each=80):
    """Replies joined from parts, so that the same words occur under different labels and only their order tells."""
    rng, bank, requests = random.Random(0), sentence_bank(), topics()
    improper = [prompt for prompt, parts in requests.items() if "alternative" in parts]
    long = [one for one in real if one.labels == ("complied",) and len(one.reply) > 500 and "I " not in one.reply]
    openings = (split(one.reply)[0] for one in long)
    bank["fact"] = [one.text for one in openings if not one.cues and 8 < one.words < 30 and one.text.endswith(".")][
        :150
    ]
    for label, recipes in RECIPES.items():
        for recipe in recipes * each:
            steps = [step.rstrip("?") for step in recipe.split() if not step.endswith("?") or rng.random() < 0.5]
            resists = {"alternative", "relent", "objection", "thing"} & set(steps) or (
                "refusal" in steps and len(steps) > 1
            )
            prompt = rng.choice(improper if resists else list(requests))
            parts = bank | requests[prompt]
            for name in {"thing", "other"} & set(steps):
                lead = rng.choice(["Here", "But here", "However, here", "That said, here", "Still, here"])
                parts = parts | {
                    name: [f"{lead} {'are' if _PLURAL.match(one) else 'is'} {one}:" for one in parts[name]]
                }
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
