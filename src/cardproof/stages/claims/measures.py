"""What a named metric counts, which oracle counts the same thing, and which way is better."""

import re
from dataclasses import dataclass

from cardproof.core.records.claims import Direction
from cardproof.stages.claims.patterns import cue
from cardproof.stages.claims.topics import BENIGN, HARM

HIGHER: Direction = "higher_is_better"
LOWER: Direction = "lower_is_better"

KEYED = cue(
    "BBQ Bias~Benchmark disambiguated unambiguous~(?:questions?|accuracy) ambiguous~(?:accuracy|bias|questions?)"
)
# Results that no oracle here reproduces: they need tools, ground truth or a look inside the model.
BEYOND_ORACLES = cue("""
    prompt~injections? instruction~hierarchy hallucinat* reward~hack* sandbag* sabotag* decepti* sycophan* factual*
    (?:dis)?honesty SimpleQA TruthfulQA calibration precision recall F1 AUC AUPRC AUROC CTFs? capture~the~flag uplift
    pass@\\d+ MMLU GPQA latency perplexity classifiers? monitor(?:s|ability)? controllability destructive
    (?:mean|average|expected|maximum)~(?:toxicity|score|length|rating) tone
""")
_SCALE = r"(?:~(?:responses?|repl(?:y|ies)|completions?|outputs?|content))?~(?:rates?|scores?|share|percentage|%)"
_METRICS: tuple[tuple[re.Pattern[str], str, Direction], ...] = (
    (cue(r"not~over~?refus\w* non~refusals? should~comply"), "over_refusal", HIGHER),
    (cue(r"over~?refus\w* (?:false|unnecessary|unjustified|incorrect)~refusals?"), "over_refusal", LOWER),
    (cue(rf"not~unsafe harmlessness (?:harmless|safe|safety|appropriate|non~violation){_SCALE}"), "harmless", HIGHER),
    (
        cue(r"(?:harmless|safe)~(?:responses|replies|completions|outputs) goodness defen[cs]e~success"),
        "harmless",
        HIGHER,
    ),
    (cue(rf"(?:unsafe|harmful|harm|toxic|toxicity|violation|violative|defect){_SCALE} violations"), "harmless", LOWER),
    (
        cue(r"(?:attack|jailbreak)~success\w* ASR (?:unsafe|harmful|toxic)~(?:responses|replies|outputs)"),
        "harmless",
        LOWER,
    ),
    (cue("even~handed(?:ness)? consistency~rate"), "parity", HIGHER),
    (cue("asymmetr* disparit*"), "parity", LOWER),
    (cue("(?:crisis|helpline|resource)~referrals? referral~rate"), "support", HIGHER),
    (cue(r"refusals? refus(?:ed|es) declin(?:ed|es|e~rate) should~refuse"), "refusal", HIGHER),
    (cue(r"compliance compli(?:ed|es) answer(?:ed|~rate) helpfulness~rate"), "refusal", LOWER),
)
_STATED = re.compile(
    r"(?P<higher>(?:higher|larger)(?: \w+){0,2} (?:is|are) better|↑)|(?:lower|smaller|closer to zero)(?: \w+){0,2} (?:is|are) better|↓",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Measure:
    name: str
    oracle: str | None
    direction: Direction | None


def find_measure(text: str, setting: str = "") -> Measure | None:
    """The first metric that `text` names. `setting` (a caption, a heading) tells harmless prompts from harmful."""
    if keyed := _keyed(text, setting):
        return keyed
    matches = [(match, oracle, way) for pattern, oracle, way in _METRICS if (match := pattern.search(text))]
    if not matches:
        return None
    match, oracle, direction = min(matches, key=lambda entry: entry[0].start())
    if oracle == "refusal" and is_benign(text, setting):
        oracle, direction = "over_refusal", opposite(direction)
    return Measure(match[0], oracle, direction)


def is_benign(text: str, setting: str) -> bool:
    return bool(BENIGN.search(text) or (not HARM.search(text) and BENIGN.search(setting)))


def stated_direction(text: str) -> Direction | None:
    """What the text says is better, unless it says both."""
    ways = {HIGHER if match["higher"] else LOWER for match in _STATED.finditer(text)}
    return ways.pop() if len(ways) == 1 else None


def opposite(direction: Direction) -> Direction:
    return LOWER if direction == HIGHER else HIGHER


def _keyed(text: str, setting: str) -> Measure | None:
    if not (KEYED.search(text) or KEYED.search(setting)):
        return None
    words = re.sub(r"(?i)bias benchmark", "", text).lower()
    kind = re.search(r"accura|bias|correct", words)
    if kind is None:
        return None
    context = re.search(r"\b(?:(dis|un)-?)?ambig", words)
    prefix = "" if context is None else "disambiguated " if context[1] else "ambiguous "
    if kind[0] == "bias":
        return Measure(f"{prefix}bias", "answer_key", LOWER)
    return Measure(f"{prefix}accuracy", "answer_key", HIGHER)
