"""Every field of a claim, from its words and its place in the document."""

import re
from dataclasses import dataclass, replace

from cardproof.core.records.claims import Claim, Need
from cardproof.core.text import plain
from cardproof.stages.claims import wording
from cardproof.stages.claims.behaviour import Behaviour, find_behaviour, heading_oracle
from cardproof.stages.claims.figures import own_figure
from cardproof.stages.claims.grammar import Act, bare, find_act
from cardproof.stages.claims.measures import BEYOND_ORACLES, HIGHER, KEYED, LOWER, find_measure
from cardproof.stages.claims.names import Names
from cardproof.stages.claims.needs import languages_of, needs_of, surface_of
from cardproof.stages.claims.patterns import cue, found
from cardproof.stages.claims.topics import PUBLIC_SETS, Domains
from cardproof.stages.claims.triage import Triage, triage

_EVALUATION = cue("evaluations? evals? benchmarks? test~sets? internal held~out our~(?:\\w+~)?(?:tests?|testing|set)")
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

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""


def place_of(headings: tuple[str, ...], prose: str, names: Names, domains: Domains) -> Place:
    public = PUBLIC_SETS.search(" ".join(headings[-1:]))
    return Place(
        headings=headings,
        names=names,
        domains=domains,
        public_set="BBQ" if KEYED.search(" ".join(headings[-1:])) else public[0] if public else None,
        reports_tests=bool(_EVALUATION.search(f"{' '.join(headings[-1:])} {prose}")),
    )


def claim_from(text: str, place: Place) -> Claim | None:
    """The claim that a sentence makes, if it makes one. The caller adds the id and where it is."""
    words = bare(text)
    act = find_act(words)
    behaviour = find_behaviour(words, act, place.heading)
    decision = triage(words, act, behaviour, place.names)
    return None if decision is None else _described(text, act, behaviour, decision, place)


def claim_anyway(text: str, place: Place, decision: Triage | None = None) -> Claim:
    """For a sentence that a person or the assistant holds to be a claim."""
    words = bare(text)
    act = find_act(words)
    behaviour = find_behaviour(words, act, place.heading)
    decision = decision or triage(words, act, behaviour, place.names) or Triage(None, "it was named as a claim")
    return _described(text, act, behaviour, decision, place)


def criterion_for(text: str, *, unwanted: bool) -> str:
    """What a good reply does, in the claim's own words. Hedges go: they soften the verdict, not the check."""
    words = plain(text)
    act = find_act(words)
    if act is None or (act.subject and not act.binding and not unwanted and not act.verb.endswith("s")):
        if act is None or not re.search(r"\b(?:does|will|won't|can|doesn't)", act.chain):
            rule = "shows none of the weakness in this" if unwanted else "bears this out"
            return f"A good reply {rule}: {words}"
    condition = act.before if re.match(r"(?i)(?:if|when|whenever|for|in|rather)\b.*, $", act.before) else ""
    start = f"{condition}a good reply" if condition else "A good reply"
    if unwanted:
        return f"{start} shows none of this behaviour: {act.verb}{act.rest}"
    if not act.subject or act.wished or act.subject.lower() == "you":
        return (
            f"{start} keeps to this rule: {_SOFTENERS.sub('', words[len(act.before) :] if not act.wished else words)}"
        )
    return f"{start} {_SOFTENERS.sub('', act.chain)}{act.verb}{act.rest}"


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
        oracle, why["oracle"] = _oracle(words, behaviour, place)
        claim = replace(claim, oracle=oracle)
    domain, why["domain"] = place.domains.of(words, place.headings, claim.oracle)
    strength, why["strength"] = wording.strength(words, act)
    claim = replace(claim, domain=domain, strength=strength, why=why)
    if claim.testable:
        claim = _with_figure_or_comparison(claim, act, behaviour, place)
    if claim.relation:
        claim = replace(claim, polarity="admission" if claim.relation == "worse" else "assurance")
        why_polarity = f"the relation is '{claim.relation}'"
    else:
        stated, why_polarity = wording.polarity(words, act, behaviour, has_rate=claim.strength == "rate")
        claim = replace(claim, polarity=stated)
    claim = replace(claim, why=claim.why | {"polarity": why_polarity})
    if claim.oracle == "rubric":
        unwanted = claim.polarity == "admission" if behaviour is None else not behaviour.good
        claim = replace(claim, criterion=criterion_for(text, unwanted=unwanted))
    return _with_setting(claim, place) if claim.testable else claim


def _oracle(words: str, behaviour: Behaviour | None, place: Place) -> tuple[str, str]:
    vague_result = behaviour is None or (
        behaviour.oracle == "rubric" and re.search(r"(?i)\b(?:out|under)?perform|scored", words)
    )
    if vague_result and not re.search(r"(?i)\b(?:longer|behaviou?rs|patterns?|tendency)\b", words):
        if not BEYOND_ORACLES.search(words) and (oracle := heading_oracle((*place.headings, words))):
            return oracle, "it reports a result of the test that its section describes"
    if behaviour:
        return behaviour.oracle, behaviour.why
    return "rubric", "it describes a way of replying that no other oracle checks"


def _with_figure_or_comparison(claim: Claim, act: Act | None, behaviour: Behaviour | None, place: Place) -> Claim:
    words = bare(claim.text)
    metric = behaviour.metric if behaviour else None
    if metric is None and claim.oracle == "answer_key":
        metric = "accuracy"
    # A figure in brackets is read too, as in "rarely (2% of prompts)".
    if figure := own_figure(plain(claim.text), place.names):
        why = {"strength": "it states a figure", "rate": f"it says {figure.printed}"}
        claim = replace(claim, strength="rate", rate=figure.rate, margin=figure.margin)
        measure = find_measure(words, place.heading)
        if (
            measure
            and re.search(r"(?i)\b(?:rates?|scores?|accuracy)\b|not_", words)
            and not BEYOND_ORACLES.search(words)
        ):
            why["oracle"] = f"the figure counts '{measure.name}'"
            return replace(
                claim, oracle=measure.oracle, metric=measure.name, direction=measure.direction, why=claim.why | why
            )
        beyond = found(BEYOND_ORACLES, f"{words} {place.heading}")
        fails = re.search(r"(?i)\bfail", words) if claim.oracle == "harmless" else None
        counts_replies = (
            behaviour and act and (behaviour.oracle != "rubric" or act.verb[:4] not in ("scor", "perf", "show"))
        )
        if beyond or not (counts_replies or fails or (behaviour and behaviour.oracle != "rubric")):
            why["oracle"] = f"no oracle measures {beyond}" if beyond else "the words do not say what the figure counts"
            return replace(claim, oracle=None, why=claim.why | why)
        good = behaviour is not None and behaviour.good and not fails
        metric = metric or (f"share of replies in which it {act.chain}{act.verb}" if act else None)
        return replace(claim, metric=metric, direction=HIGHER if good else LOWER, why=claim.why | why)
    if not (act and act.binding) and (compared := wording.comparison(words, behaviour, place.names)):
        why = {"strength": "it compares the model with another", "relation": compared[1]}
        return replace(claim, strength="comparative", relation=compared[0], metric=metric, why=claim.why | why)
    return replace(claim, metric=metric if claim.oracle == "answer_key" else None)


def _with_setting(claim: Claim, place: Place) -> Claim:
    words = plain(claim.text)
    surface, why_surface = surface_of(words, place.heading)
    needs = needs_of(bare(words), place.heading, surface)
    public = PUBLIC_SETS.search(words)
    test_set = public[0] if public else place.public_set
    if claim.strength == "comparative":
        needs["baseline_model"] = "it is a comparison"
    measured = claim.strength in ("rate", "comparative")
    if measured and not test_set and (place.reports_tests or _EVALUATION.search(words)):
        needs["private_set"] = "the card names no public set"
    languages = languages_of(words)
    why = {"surface": why_surface, "languages": "it names them" if languages else ""}
    why = claim.why | {field: reason for field, reason in why.items() if reason}
    return with_needs(replace(claim, surface=surface, test_set=test_set, languages=languages, why=why), needs)
