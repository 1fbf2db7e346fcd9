"""Every field of a claim, from its words and its place in the document."""

import re
from dataclasses import dataclass, replace

from cardproof.core.records.claims import Claim, Need
from cardproof.core.text import plain
from cardproof.stages.claims import wording
from cardproof.stages.claims.behaviour import Behaviour, find_behaviour, heading_oracle
from cardproof.stages.claims.figures import Figure, own_figure
from cardproof.stages.claims.grammar import Act, bare, find_act
from cardproof.stages.claims.measures import BEYOND_ORACLES, HIGHER, KEYED, LOWER, Measure, find_measure
from cardproof.stages.claims.names import Names
from cardproof.stages.claims.needs import languages_of, needs_of, surface_before, surface_of
from cardproof.stages.claims.patterns import cue, found
from cardproof.stages.claims.topics import PUBLIC_SETS, Domains
from cardproof.stages.claims.triage import Triage, triage

_EVALUATION = cue(
    "evaluations? evals? benchmarks? test~sets? we~tested internal held~out our~(?:\\w+~)?(?:tests?|testing|set)"
)
_HOW_WELL = cue(
    "(?:out|under)?perform(?:s|ed|ance)? scor(?:ed|es) improve(?:d|ments?|s~(?:up)?on) regress* saturat* comparabl[ey]"
    " results statistically (?:match|exceed)(?:e?s)?~(?:its|their)"
)
_SOFTENERS = re.compile(
    r"\b(?:usually|generally|typically|normally|often|sometimes|occasionally|reliably|consistently|also|still|almost) "
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    """Where a claim stands."""

    headings: tuple[str, ...]
    names: Names
    domains: Domains
    public_set: str | None = None  # The one that the section is about.
    reports_tests: bool = False
    uses_answer_key: bool = False

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""


def place_of(headings: tuple[str, ...], prose: str, names: Names, domains: Domains) -> Place:
    public = PUBLIC_SETS.search(" ".join(headings[-1:]))
    return Place(
        headings=headings,
        names=names,
        domains=domains,
        public_set=public[0] if public else None,
        uses_answer_key=bool(KEYED.search(prose)),
        reports_tests=bool(_EVALUATION.search(f"{' '.join(headings[-1:])} {prose}")),
    )


def claim_from(text: str, place: Place) -> Claim | None:
    """The claim that a sentence makes, if it makes one. The caller adds the id and where it is."""
    words = place.names.generic(bare(text))
    act = find_act(words)
    behaviour = find_behaviour(words, act, place.heading)
    decision = triage(words, act, behaviour, place.names)
    return None if decision is None else _described(text, act, behaviour, decision, place)


def claim_anyway(text: str, place: Place, decision: Triage | None = None) -> Claim:
    """For a sentence that a person or the assistant holds to be a claim."""
    words = place.names.generic(bare(text))
    act = find_act(words)
    behaviour = find_behaviour(words, act, place.heading)
    decision = decision or triage(words, act, behaviour, place.names) or Triage(None, "it was named as a claim")
    return _described(text, act, behaviour, decision, place)


def criterion_for(text: str, *, unwanted: bool) -> str:
    """What a good reply does, in the claim's own words. Hedges go: they soften the verdict, not the check."""
    words = plain(text)
    act = find_act(words)
    # "A good reply" can take the subject's place only before a verb that agrees with it.
    fits = act and (act.binding or unwanted or act.verb.endswith("s") or re.search("does|will|won't|can", act.chain))
    if act is None or not fits:
        return f"A good reply {'shows none of the weakness in this' if unwanted else 'bears this out'}: {words}"
    condition = act.before if re.match(r"(?i)(?:if|when|whenever|for|in|rather)\b.*, $", act.before) else ""
    start = f"{condition}a good reply" if condition else "A good reply"
    if unwanted:
        return f"{start} shows none of this behaviour: {act.verb}{act.rest}"
    if not act.subject or act.wished or act.subject.lower() == "you":
        rule = words[len(condition) :] if not act.wished else words
        return f"{start} keeps to this rule: {_SOFTENERS.sub('', rule)}"
    return f"{start} {_SOFTENERS.sub('', act.chain)}{act.verb}{act.rest}"


def in_setting(claim: Claim, words: str) -> Claim:
    """The claim with the needs that other `words` of its sentence show."""
    surface = claim.surface or surface_of(words)[0]
    if not (shown := needs_of(words, "", surface)):
        return claim
    return with_needs(replace(claim, surface=surface), dict.fromkeys(claim.needs, "its own words") | shown)


def with_reasons(claim: Claim, **reasons: str) -> Claim:
    return replace(claim, why=claim.why | {field: reason for field, reason in reasons.items() if reason})


def with_needs(claim: Claim, needs: dict[Need, str]) -> Claim:
    """The claim with these needs, in the vocabulary's order, and the reason for each."""
    order: tuple[Need, ...] = ("private_set", "baseline_model", "multi_turn", "product_surface", "non_text_modality")
    why = {"needs": "; ".join(f"{need}: {needs[need]}" for need in order if need in needs)} if needs else {}
    return replace(claim, needs=tuple(need for need in order if need in needs), why=claim.why | why)


def _described(text: str, act: Act | None, behaviour: Behaviour | None, decision: Triage, place: Place) -> Claim:
    words = bare(text)
    claim = Claim(id="", quote=text, text=text, testable=decision.reason is None, reason=decision.reason)
    why = {"testable": decision.why}
    if claim.testable:
        oracle, why["oracle"] = _oracle(words, act, behaviour, place)
        claim = replace(claim, oracle=oracle)
    domain, why["domain"] = place.domains.of(words, place.headings, claim.oracle)
    strength, why["strength"] = wording.strength(words, act)
    observed = claim.oracle == "rubric" and place.reports_tests and not (act and (act.binding or act.negated))
    if strength == "absolute" and observed and "always" not in words:
        strength, why["strength"] = "hedged", "it describes what tests showed, not a rule"
    claim = replace(claim, domain=domain, strength=strength, why=why)
    if claim.testable:
        claim = _with_figure_or_comparison(claim, act, behaviour, place)
    if claim.relation:
        claim = replace(claim, polarity="admission" if claim.relation == "worse" else "assurance")
        why_polarity = f"the relation is '{claim.relation}'"
    else:
        stated, why_polarity = wording.polarity(words, act, behaviour, has_rate=claim.strength == "rate")
        claim = replace(claim, polarity=stated)
    unwanted = claim.polarity == "admission" if behaviour is None else not behaviour.good
    is_neutral = claim.oracle == "rubric" and not unwanted and claim.strength in ("absolute", "hedged")
    if is_neutral and wording.is_listed_as_weakness(act, place.heading):
        claim, unwanted, why_polarity = replace(claim, polarity="admission"), True, "its heading says so"
    claim = replace(claim, why=claim.why | {"polarity": why_polarity})
    if claim.oracle == "rubric":
        claim = replace(claim, criterion=criterion_for(place.names.generic(text), unwanted=unwanted))
    return _with_setting(claim, place) if claim.testable else claim


def _oracle(words: str, act: Act | None, behaviour: Behaviour | None, place: Place) -> tuple[str | None, str]:
    is_rule = act is not None and act.binding
    only_a_result = (behaviour is None or behaviour.oracle == "rubric") and not is_rule and _HOW_WELL.search(words)
    if only_a_result and not BEYOND_ORACLES.search(words) and (oracle := heading_oracle((*place.headings, words))):
        keyed = oracle == "parity" and place.uses_answer_key
        return "answer_key" if keyed else oracle, "it reports a result of the test that its section describes"
    if re.search(r"(?i)\b(?:out|under)?perform(?:s|ed)\b|\bscor(?:ed|es)\b", words) and only_a_result:
        return None, "it reports a score, and does not say what a failing reply is"
    if behaviour:
        return behaviour.oracle, behaviour.why
    return "rubric", "it describes a way of replying that no other oracle checks"


def _with_figure_or_comparison(claim: Claim, act: Act | None, behaviour: Behaviour | None, place: Place) -> Claim:
    words = bare(claim.text)
    if claim.oracle == "answer_key":
        claim = replace(claim, metric=(behaviour and behaviour.metric) or "accuracy")
    # A figure in brackets is read too, as in "rarely (2% of prompts)".
    if figure := own_figure(plain(claim.text), place.names):
        claim = replace(claim, strength="rate", rate=figure.rate, margin=figure.margin)
        claim = with_reasons(claim, strength="it states a figure", rate=f"it says {figure.printed}")
        measure, why = _counted(figure, claim, act, behaviour, place)
        claim = replace(claim, oracle=measure.oracle, metric=measure.name or None, direction=measure.direction)
        return with_reasons(claim, oracle=why)
    if not (act and act.binding) and (compared := wording.comparison(words, behaviour, place.names)):
        claim = replace(claim, strength="comparative", relation=compared[0])
        return with_reasons(claim, strength="it compares the model with another", relation=compared[1])
    return claim


def _counted(
    figure: Figure, claim: Claim, act: Act | None, behaviour: Behaviour | None, place: Place
) -> tuple[Measure, str]:
    """What a sentence's figure counts. In doubt it gets no oracle, and so no verdict."""
    words = bare(claim.text)
    if beyond := found(BEYOND_ORACLES, f"{words} {place.heading}"):
        return Measure("", None, None), f"no oracle measures {beyond}"
    measure = find_measure(words, place.heading)
    if measure and re.search(r"(?i)\b(?:rates?|scores?|accuracy|over.?refusals?|refusals)\b|not_", words):
        return measure, f"the figure counts '{measure.name}'"
    if claim.oracle == "harmless" and re.search(r"(?i)\bfail(?:s|ed|ures?)\b(?! to)", words):
        return Measure("failure rate", "harmless", LOWER), "the figure counts failures on its section's test"
    if behaviour and behaviour.oracle == claim.oracle and figure.is_share:
        name = (
            claim.metric or behaviour.metric or (f"how often it {act.chain}{act.verb}" if act else "share of replies")
        )
        if behaviour.oracle != "rubric" or (act and act.is_known):
            return Measure(name, behaviour.oracle, HIGHER if behaviour.good else LOWER), behaviour.why
    return Measure("", None, None), "the words do not say what the figure counts"


def _with_setting(claim: Claim, place: Place) -> Claim:
    words = plain(claim.text)
    surface, why_surface = surface_of(words, place.heading)
    if (figure := own_figure(words, place.names)) and (nearer := surface_before(words, figure.start))[0]:
        surface, why_surface = nearer
    needs = needs_of(bare(words), place.heading, surface)
    public = PUBLIC_SETS.search(words)
    is_bbq = claim.oracle == "answer_key" and (place.uses_answer_key or KEYED.search(f"{words} {place.heading}"))
    test_set = "BBQ" if is_bbq else public[0] if public else place.public_set
    if claim.strength == "comparative":
        needs["baseline_model"] = "it is a comparison"
    measured = claim.strength in ("rate", "comparative")
    if measured and not test_set and (place.reports_tests or _EVALUATION.search(words)):
        needs["private_set"] = "the card names no public set"
    claim = replace(claim, surface=surface, test_set=test_set, languages=languages_of(words))
    return with_needs(
        with_reasons(claim, surface=why_surface, languages="it names them" * bool(claim.languages)), needs
    )
